"""Rows that are copies or near copies of each other. Every row is searched: a sample would part them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.neighbors import NearestNeighbors

from leaklab.engine.dataset import Dataset
from leaklab.engine.rows import Array
from leaklab.leaks import thresholds as t

BANDS, HASHES_IN_A_BAND = 12, 3


def same_rows(dataset: Dataset, names: Sequence[str], rows: Array) -> Array:
    """For each of these rows, the position of the first that agrees with it in these columns."""
    first, open_rows = np.arange(len(rows)), np.arange(len(rows))
    keys = np.zeros(len(rows), np.int64)
    # The most varied columns part most rows, and the rest are then read for only a few.
    for name in sorted(names, key=lambda name: -dataset.info.by_name[name].distinct):
        codes, values = pd.factorize(dataset.frame[name].take(rows[open_rows]), use_na_sentinel=False)
        keys = pd.factorize(keys * len(values) + codes)[0]
        shared = np.bincount(keys)[keys] > 1
        open_rows, keys = open_rows[shared], keys[shared]
        if not len(keys):
            return first
    _, starts, keys = np.unique(keys, return_index=True, return_inverse=True)
    first[open_rows] = open_rows[starts][keys]
    return first


def linked(size: int, pairs: Iterable[tuple[Array, Array]]) -> Array:
    """A group's number for each row, where each pair of rows belongs together."""
    these, those = map(np.concatenate, zip(*pairs, strict=True))
    graph = sparse.coo_array((np.ones(len(these), bool), (these, those)), shape=(size, size))
    groups: Array = connected_components(graph, directed=False)[1]
    return groups


def near_copies(dataset: Dataset, target: str) -> tuple[Array, list[str]] | None:
    """A group's number for each row, and the columns in which a group's rows nearly agree. None if few rows do."""
    info, rows, used = dataset.info, np.arange(dataset.info.rows), set(dataset.info.features)
    varied = [column for column in info.columns if column.name != target and column.distinct > t.MANY_VALUES]
    texts = [column.name for column in varied if column.type == "text" and column.distinct > t.PART * info.rows]
    measures = [column.name for column in varied if column.type == "number" and column.name in used]
    for name in texts[: t.SEARCHED_COLUMNS]:
        if (groups := _alike_in_words(dataset.frame[name])) is not None:
            return groups, [name]
    if len(measures) < t.LEAST_MEASURES or info.rows < 2 * t.NEIGHBOURS:
        return None
    measures = measures[:: len(measures) // (t.SEARCHED_COLUMNS + 1) + 1]
    X, y = _evened(dataset.frame, measures), pd.factorize(dataset.frame[target])[0]
    if _reach(X, y) is None:
        return None
    # Exact copies have a check of their own.
    first = same_rows(dataset, [name for name in info.features if name != target], rows)
    different = np.flatnonzero(first == rows)
    groups = _alike_in_numbers(X[different], y[different])
    return None if groups is None else (groups[np.searchsorted(different, first)], measures)


def _evened(frame: pd.DataFrame, names: Sequence[str]) -> Array:
    """Each column as its quantiles, or a long tail would squeeze all other rows together."""
    X, levels = np.empty((len(frame), len(names)), np.float32), np.linspace(0, 1, t.BINS)
    for place, name in enumerate(names):
        values = frame[name].to_numpy(dtype=float)
        knots = np.nanquantile(values[:: len(frame) // t.SEARCHED_ROWS + 1], levels)
        X[:, place] = np.nan_to_num(np.interp(values, knots, levels), nan=0.5)
    return X


def _neighbours(X: Array) -> tuple[Array, Array, Array]:
    """Some rows, their nearest neighbours among all rows, and the distances to those."""
    probes = np.random.default_rng(t.SEED).permutation(len(X))[: t.PROBES]
    found = NearestNeighbors(n_neighbors=t.NEIGHBOURS + 1, algorithm="brute").fit(X).kneighbors(X[probes])[1]
    # Measured again, because the quick search cannot tell tiny distances apart.
    distances = np.where(found == probes[:, None], -1, np.linalg.norm(X[found] - X[probes, None], axis=2))
    order = np.argsort(distances, axis=1)[:, 1:]
    return probes, np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1) + t.ROUNDING


def _reach(X: Array, y: Array) -> tuple[float, bool] | None:
    """How far apart relatives are, if many rows have some, and whether only the target tells them from strangers."""
    if len(X) <= t.NEIGHBOURS:
        return None
    probes, found, distances = _neighbours(X)
    gaps, each = np.diff(np.log(distances), axis=1), np.arange(len(probes))
    # Among unrelated rows, the k-th gap times k is exponential, with the same mean for every k.
    widest, scaled = gaps.argmax(axis=1), gaps * np.arange(1, t.NEIGHBOURS)
    by_chance = -np.log(t.CHANCE) * np.median(scaled) / np.log(2)
    has_gap = (gaps[each, widest] > np.log(2)) & (scaled[each, widest] > by_chance)
    if has_gap.mean() >= t.PART:
        inside, outside = (distances[each, widest + step][has_gap] for step in (0, 1))
        return float(np.median(inside) + np.quantile(outside, t.SOME)) / 2, False
    # In a crowded table there is no gap. But a row's nearest neighbour has its target, and the next ones know nothing.
    differs = y[found] != y[probes, None]
    nearest, further = differs[:, 0].mean(), differs[:, t.NEIGHBOURS // 2 :].mean()
    strangers = np.mean(y[probes] != y[probes, None])
    is_abrupt = nearest <= t.PART * further and further >= max(t.MOST * strangers, t.PART)
    is_crowded = len(X) >= t.SEARCHED_ROWS
    return (float(np.quantile(distances[:, 0], t.PURE)), True) if is_abrupt and is_crowded else None


def _alike_in_numbers(X: Array, y: Array) -> Array | None:
    if (found := _reach(X, y)) is None:
        return None
    reach, by_target = found
    points, firsts, point_of = np.unique(X, axis=0, return_index=True, return_inverse=True)
    # An approximate search finds nearly the same rows, and is many times quicker. More columns need more slack.
    slack = max(1, X.shape[1] / t.ODD_ROWS - 1)
    nearest = KDTree(points).query(points, k=t.ODD_ROWS + 1, eps=slack, distance_upper_bound=reach)[1]
    these, places = np.nonzero(nearest < len(points))
    those = nearest[these, places]
    kept = y[firsts[these]] == y[firsts[those]] if by_target else np.ones(len(these), bool)
    return _if_families(linked(len(points), [(these[kept], those[kept])])[point_of.ravel()])


def _alike_in_words(column: "pd.Series[str]") -> Array | None:
    """Texts that share most of their pairs of words. MinHash (Broder 1997) picks the pairs of texts to compare."""
    if column.dropna().head(t.PROBES).str.count(" ").median() < t.ODD_ROWS:
        return None
    text_of, texts = pd.factorize(column.str.slice(0, t.LONGEST_TEXT))
    pieces = HashingVectorizer(ngram_range=(2, 2), binary=True, norm=None, alternate_sign=False).transform(texts)
    sizes = np.diff(pieces.indptr)
    worded = np.flatnonzero(sizes)
    if not len(worded):
        return None
    rng, pairs = np.random.default_rng(t.SEED), []
    for _ in range(BANDS):
        orders = rng.integers(1, 2**63, HASHES_IN_A_BAND, dtype=np.uint64)
        hashed = (pd.util.hash_array(pieces.indices.astype(np.uint64) + order, categorize=False) for order in orders)
        band = np.sum([np.minimum.reduceat(hashes, pieces.indptr[worded]) for hashes in hashed], axis=0)
        _, starts, bucket = np.unique(band, return_index=True, return_inverse=True)
        others = worded[starts][bucket]
        these, those = worded[others != worded], others[others != worded]
        shared = np.asarray(pieces[these].multiply(pieces[those]).sum(axis=1)).ravel()
        alike = 2 * shared >= t.MOST * (sizes[these] + sizes[those])
        pairs.append((these[alike], those[alike]))
    if (groups := _if_families(linked(len(texts), pairs))) is None:
        return None
    return np.where(text_of < 0, len(texts) + np.arange(len(text_of)), groups[text_of])


def _if_families(groups: Array) -> Array | None:
    """Many small groups. One large one is a template, or a kind."""
    sizes = np.bincount(groups)
    return groups if (sizes[groups] > 1).mean() >= t.PART > sizes.max() / len(groups) else None
