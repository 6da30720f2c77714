"""Moves a step that learns too early to just below the split."""

import ast
import json
import re
from typing import NamedTuple

from leaklab.codecheck import wording
from leaklab.codecheck.judging import FoundLeak
from leaklab.codecheck.knowledge import words
from leaklab.codecheck.mending.names import NameIndex, NameUse, end, start
from leaklab.codecheck.mending.text import (
    CannotWriteError,
    LineChange,
    Text,
    called,
    method_call,
    name_of,
    names_in,
    require,
)
from leaklab.codecheck.rows import Cut, Site
from leaklab.codecheck.trace import RESAMPLING, Event, Kind, Trace
from leaklab.codecheck.values import Data

_KEEP_ROWS = words("""fit fit_transform transform fit_resample fillna clip round abs astype assign toarray to_numpy
    select_dtypes nlargest log log1p sqrt""")
"""Calls that do to some of a table's rows what they did to all of them."""
_SCALERS = {"scale": "StandardScaler", "minmax_scale": "MinMaxScaler", "robust_scale": "RobustScaler"}
_UPSETS_NEW_COLUMN = re.compile(r"index_col|_index\b|\.index *=|concat|append|merge|join|sample|\.shape\[1")
"""Rows may then share a label, so that their group cannot be looked up, or a line counts the columns."""


class SplitLine(NamedTuple):
    """A `train_test_split` whose results have names of their own."""

    site: Site
    given: list[ast.expr]
    tables: list[Data]
    sides: list[tuple[str, str]]

    @property
    def sides_by_name(self) -> dict[str, tuple[str, str]]:
        return {each.id: pair for each, pair in zip(self.given, self.sides, strict=True) if isinstance(each, ast.Name)}


def split_line(cut: Cut | None) -> SplitLine:
    if cut is None or cut.call is None or cut.call.name != "train_test_split":
        raise CannotWriteError
    match cut.site.statement:
        case ast.Assign(targets=[ast.Tuple(elts=results)], value=ast.Call(args=given) as call) if call is cut.site.node:
            names, tables = list(map(name_of, results)), [each for each in cut.call.args if isinstance(each, Data)]
            require(len(set(names)) == len(names) == 2 * len(given) == 2 * len(tables))
            return SplitLine(cut.site, given, tables, list(zip(names[::2], names[1::2], strict=True)))
    raise CannotWriteError


class Mover:
    """A step is the statement that changes the table, and those above it that learn what that one uses."""

    def __init__(self, fault: FoundLeak, text: Text, index: NameIndex, trace: Trace) -> None:
        self.fault, self.event, self.text, self.index, self.trace = fault, fault.event, text, index, trace
        self.split = split_line(fault.evaluation.boundary)
        require(len(self.event.applied) == 1 and self.event.use != Kind.TIDY and self.event.kind != Kind.MODEL)
        self.last = self.event.applied[0]
        # A mean and a spread move together.
        near = trace.events[max(self.event.number - 20, 0) : self.event.number + 20]
        sites = [each.site for each in near if any(at.statement is self.last.statement for at in each.applied)]
        self.sites = sorted({site.statement: site for site in (*sites, self.last)}.values(), key=start)
        self.statements = [site.statement for site in self.sites]
        near = [each for each in near if each.kind != Kind.MIXING and each.call.name != "by hand"]
        self.events = [each for each in near if each.site.statement in self.statements]
        require(all(index.same_block(each, self.split.site.statement) for each in self.statements))
        require(start(self.sites[-1]) < start(self.split.site) and not index.is_in_a_loop(self.last))
        require(all(each.rows == self.split.tables[0].rows for each in self.events))
        read = [name for each in self.statements for name in names_in(each) if isinstance(name.ctx, ast.Load)]
        self.tables = list(dict.fromkeys(name.id for name in read if trace.holds_rows.get(name)))
        self.made = {name.id for each in self.statements[:-1] for name in names_in(each) if name not in read}
        self.settings = {name.id for name in read} - {*self.tables}
        require(all(name.id in self.made for name in read if trace.holds_rows.get(name) is False))

    def changes(self) -> list[LineChange]:
        self._require_free_way()
        if wording.is_group_mean(self.fault):
            return self._cross_fit()
        self._require_same_rows()
        match self.last.statement:
            case ast.Assign(targets=[ast.Tuple(elts=[ast.Name(id=features), ast.Name(id=labels)])], value=value):
                return self._resample(features, labels, value)
            case ast.Assign(targets=[ast.Name(id=table)]):
                return self._whole_table(table)
            case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=table)) as target]):
                return self._in_place(table, target)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=table), attr="fillna"))):
                return self._in_place(table, None)
        raise CannotWriteError

    def _between(self, name: str) -> list[NameUse]:
        return self.index.between(name, self.sites[0], self.split.site, but=self.statements)

    def _require_free_way(self) -> None:
        """No line that the step passes uses what it learned, or changes what it is given."""
        learners = {name.id for event in self.events if event.estimator for name in _receiver(event)}
        require(not any(self._between(name) for name in (self.made | learners) - {*self.index.imports}))
        require(not any(self.index.may_change(name, self.sites[-1], self.split.site) for name in self.settings))
        in_split = {name.id for name in names_in(self.split.site.statement)}
        results = {name for pair in self.split.sides for name in pair}
        require(not in_split & self.made and not results & {*self.tables, *self.settings})

    def _require_same_rows(self) -> None:
        learning = {event.site.node for event in self.events}
        require(not any(event.by or event.kind in (Kind.PAST, Kind.TIDY, Kind.UNFOLLOWED) for event in self.events))
        if self.event.estimator or self.event.kind not in (Kind.STATISTIC, Kind.SELECT):
            require(len(self.events) == 1 and (self.event.estimator or called(self.event.site.node) in _SCALERS))
        for node in (node for statement in self.statements for node in ast.walk(statement)):
            if isinstance(node, ast.Call) and node not in learning:
                is_step = not any(self.trace.holds_rows.get(name) for name in names_in(node))
                keeps_index = called(node) == "DataFrame" and any(_is_own_index(each) for each in node.keywords)
                is_column = called(node) == "reshape" and ast.unparse(node).endswith("(-1, 1)")
                drops_columns = called(node) == "drop" and re.search(r"columns=|axis=1", ast.unparse(node))
                require(called(node) in _KEEP_ROWS or is_step or keeps_index or is_column or drops_columns)
            require(not isinstance(node, ast.Attribute) or node.attr not in ("T", "shape", "size"))

    def _whole_table(self, table: str) -> list[LineChange]:
        """The split is given the table as it was before the step."""
        at = self._position(table)
        labels = [name for name in self.tables if name != table and name in self.split.sides_by_name]
        sources = [name for name in self.tables if name not in labels]
        require(len(sources) == 1 and not self._between(table))
        require(
            not any(
                self.index.may_change(name, self.sites[0], self.split.site) for name in self.tables if name != table
            )
        )
        require(sum(name.id == table for name in names_in(self.split.site.statement)) == 1)
        sides = self.split.sides_by_name | dict.fromkeys((table, *sources), self.split.sides[at])
        lines = self._on_each_side(sides, [{}] if self.index.after(table, self.split.site) else [])
        return self._moved(lines, {self.split.given[at]: sources[0]} if sources[0] != table else {})

    def _resample(self, features: str, labels: str, call: ast.expr) -> list[LineChange]:
        require(self.event.kind in RESAMPLING and call is self.event.site.node and len(self.sites) == 1)
        call, function = method_call(call)
        require(len(call.args) == len(self.split.given) == 2 and not call.keywords)
        sources = dict(zip((features, labels), map(name_of, call.args), strict=True))
        for name, source in sources.items():
            require(not self._between(name) and not self.index.after(name, self.split.site))
            require(not self.index.may_change(source, self.last, self.split.site))
        given = ", ".join(self.split.sides[self._position(name)][0] for name in sources)
        swaps = {
            name: sources[name.id]
            for name in names_in(self.split.site.node)
            if sources.get(name.id, name.id) != name.id
        }
        return self._moved([f"{given} = {self.text.of(self.last.cell, function)}({given})"], dict(swaps.items()))

    def _in_place(self, table: str, target: ast.Subscript | None) -> list[LineChange]:
        """Some columns of a table, which may reach the split under another name."""
        changed = set(self.event.into) if target else set()
        at, reached = self._way_to_split(table, changed)
        require(set(self.tables) - {*self.split.sides_by_name} <= {table})
        if name_of(self.split.given[at]) != table or self._between(table):
            # Other columns may be dropped or changed on the way.
            mentions = [
                self.index.parents[name] for each in self.statements for name in names_in(each) if name.id == table
            ]
            same = (each for each in mentions if not (target and ast.unparse(each) == ast.unparse(target)))
            require(all((_columns(each) or {""}) <= changed for each in same) and self._has(at, changed))
            require(changed <= {name for event in self.events for name in event.reads or ()})
        sides = self.split.sides_by_name | {table: self.split.sides[at]}
        later = [
            name
            for name in reached
            if any(not self._is_blind(use, changed) for use in self.index.after(name, self.split.site))
        ]
        # The line can be run again only on a table that surely has its columns.
        is_rebound = any(use.sets for use in self._between(table))
        require(all(name == name_of(self.split.given[at]) or (name == table and not is_rebound) for name in later))
        return self._moved(self._on_each_side(sides, [{table: name} for name in later]))

    def _cross_fit(self) -> list[LineChange]:
        """Plain means of the training rows would hold each row's own answer, and make the model worse."""
        event, labels = self.event, self.fault.evaluation.target
        match self.last.statement:
            case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=table))], value=ast.Call() as value):
                require(called(value) in ("transform", "map") and event.call.name == "mean" and self.tables == [table])
            case _:
                raise CannotWriteError
        require(len(event.by) == len(event.into) == len(self.events) == 1 and event.by != event.into)
        require(
            labels == set(event.reads or ()) and not any(self.index.after(name, self.split.site) for name in self.made)
        )
        at, reached = self._way_to_split(table, {*event.by, *event.into}, only={*event.into})
        require(not any(use.sets for use in self._between(table)) and self._has(at, set(event.into)))
        require(
            all(
                self._is_blind(use, {*event.into})
                for name in reached
                for use in self.index.after(name, self.split.site)
            )
        )
        source = event.rows[0].source.call
        require(source and source.name.startswith("read_") and self.index.is_local(table, self.last))
        require(not _UPSETS_NEW_COLUMN.search(self.index.text) and self.split.tables[at].names is None)
        answers = [
            pair[0] for pair, each in zip(self.split.sides, self.split.tables, strict=True) if each.names == event.reads
        ]
        require(answers)
        name, (train, test) = self.index.fresh("encoder", "target_encoder"), self.split.sides[at]
        into, key = json.dumps(event.into[0], ensure_ascii=False), json.dumps(event.by, ensure_ascii=False)
        lines = self.index.importing("sklearn.preprocessing", "TargetEncoder", self.split.site)
        lines += [
            f'{name} = TargetEncoder(target_type="continuous")',
            f"{train}[{into}] = {name}.fit_transform({table}.loc[{train}.index, {key}], {answers[0]})[:, 0]",
            f"{test}[{into}] = {name}.transform({table}.loc[{test}.index, {key}])[:, 0]",
        ]
        return self._moved(lines)

    def _position(self, table: str) -> int:
        found = [at for at, each in enumerate(self.split.given) if getattr(each, "id", "") == table]
        require(len(found) == 1)
        return found[0]

    def _has(self, at: int, columns: set[str]) -> bool:
        table = self.split.tables[at]
        held = (
            columns <= set(table.names) if table.names else not (table.columns.vague or columns & table.columns.dropped)
        )
        return bool(columns) and table.frame and held

    def _way_to_split(self, table: str, changed: set[str], only: set[str] | None = None) -> tuple[int, list[str]]:
        """Which of the split's arguments gets the changed columns, and the names that hold them on the way there."""
        # Changing it in place would also change a caller's table, or the same one under another name.
        is_own = any(use.sets for use in self.index.within(table, self.last, (0, 0, 0), start(self.last)))
        require(is_own and table not in self.index.aliased and self.index.is_local(table, self.last))
        reached, seen = [table], only or changed
        for name in reached:
            for use in self._between(name):
                if use.sets:
                    require(any(each.id in reached and each is not use.node for each in names_in(use.statement)))
                elif not self._is_blind(use, changed if _is_stored(self.index.parents[use.node]) else seen):
                    reached += [each for each in [self._picked_into(use, only or set())] if each not in reached]
        site = self.split.site
        given = [use for name in reached for use in self.index.within(name, site, start(site), end(site))]
        given = [use for use in given if not self._is_blind(use, seen)]
        require(len(given) == 1 and given[0].node in self.split.given)
        return self.split.given.index(given[0].node), reached

    def _is_blind(self, use: NameUse, changed: set[str]) -> bool:
        """Whether this use of a table cannot tell that some of its columns were changed."""
        outer = self.index.around(use.node)
        match outer:
            case [ast.Attribute(attr="shape" | "index") | ast.Call(func=ast.Name(id="len")), *_]:
                return True
            case [ast.Attribute(attr="groupby"), ast.Call(args=[key], keywords=[]), ast.Subscript() as picked, *_]:
                read = (_texts(key) or changed) | (_columns(picked) or changed)
            case [ast.Attribute(attr="loc"), ast.Subscript(slice=ast.Tuple(elts=[_, picked])), *_]:
                read = _texts(picked) or changed
            case [ast.Attribute(attr=name), *_] if name not in self.trace.read_columns:
                return False
            case _:
                read = _columns(outer[0]) or changed
        return bool(changed) and not read & changed

    def _picked_into(self, use: NameUse, new: set[str]) -> str:
        """The name that gets some of a table's columns here. Any other use of the table bars the way."""
        outer, statement = self.index.around(use.node), use.statement
        match outer:
            case [ast.Attribute(attr="drop" | "copy"), ast.Call() as pick, *_]:
                require(
                    all(each.arg in ("columns", "axis") for each in pick.keywords) and (pick.keywords or not pick.args)
                )
                picked: ast.expr = pick
            case [ast.Subscript(slice=ast.List() | ast.Name() as key) as picked, *_]:
                require(not any(name in self.trace.holds_rows for name in names_in(key)))
            case _:
                raise CannotWriteError
        require(
            not any(getattr(each, "value", None) in new for each in ast.walk(picked) if isinstance(each, ast.Constant))
        )
        require(self.index.same_block(statement, self.last.statement))
        match statement:
            case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)) if picked in values:
                return name_of(names[values.index(picked)] if len(names) == len(values) else None)
            case ast.Assign(targets=[name], value=value) if value is picked:
                return name_of(name)
        raise CannotWriteError

    def _on_each_side(self, sides: dict[str, tuple[str, str]], again: list[dict[str, str]]) -> list[str]:
        """The step's lines. `again` has a renaming for each whole table that later lines read."""
        text, last, node = self.text, self.last, self.event.site.node
        train, test = ({name: pair[side] for name, pair in sides.items()} for side in (0, 1))

        def renamed(part: ast.AST, names: dict[str, str]) -> dict[ast.AST, str]:
            return {each: names[each.id] for each in names_in(part) if each.id in names}

        lines = [text.swapped(site, renamed(site.statement, train)) for site in self.sites[:-1]]
        if self.event.kind in (Kind.STATISTIC, Kind.SELECT) and not self.event.estimator:
            learned = {name: side for event in self.events for name, side in renamed(event.site.node, train).items()}
            # The training rows go last, because the others need them as they were.
            order = (*again, test, train)
            return lines + [
                text.of(last.cell, last.statement, renamed(last.statement, names) | learned) for names in order
            ]
        if self.event.site.statement is not last.statement:
            return lines + [
                text.of(last.cell, last.statement, renamed(last.statement, names)) for names in (train, test, *again)
            ]
        if not isinstance(node, ast.Call) or not node.args:
            raise CannotWriteError
        if self.event.estimator is None:
            require(len(node.args) == 1 and not node.keywords)
            step, kind = self.index.fresh("scaler", "step"), _SCALERS[called(node)]
            lines += [*self.index.importing("sklearn.preprocessing", kind, self.split.site), f"{step} = {kind}()"]
        else:
            require(called(node) == "fit_transform")
            step = text.of(last.cell, made := method_call(node)[1].value)
            if isinstance(made, ast.Call):
                name = self.index.fresh(wording.THINGS.get(self.event.kind, "step"), "step", "step_2", "step_3")
                lines, step = [*lines, f"{name} = {step}"], name
        for names in (train, test, *again):
            given = [*node.args, *node.keywords] if names is train else node.args[:1]
            arguments = ", ".join(text.of(last.cell, each, renamed(each, names)) for each in given)
            applied = f"{step}.{'fit_transform' if names is train else 'transform'}({arguments})"
            lines.append(text.of(last.cell, last.statement, renamed(last.statement, names) | {node: applied}))
        return lines

    def _moved(self, lines: list[str], in_split: dict[ast.AST, str] | None = None) -> list[LineChange]:
        site = self.split.site
        if in_split:
            added = self.text.replace(site, self.text.swapped(site, in_split), *lines)
        else:
            added = self.text.below(site, *lines)
        return [*map(self.text.replace, self.sites), added]


def _receiver(event: Event) -> list[ast.Name]:
    owner = method_call(event.site.node)[1].value
    return [] if isinstance(owner, ast.Call) else [ast.Name(name_of(owner))]


def _is_own_index(keyword: ast.keyword) -> bool:
    return keyword.arg == "index" and getattr(keyword.value, "attr", "") == "index"


def _is_stored(node: ast.AST) -> bool:
    return not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def _texts(node: ast.AST) -> set[str]:
    """A text, or a list of them."""
    items = node.elts if isinstance(node, ast.List) else [node]
    texts = [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
    return set(texts) if len(texts) == len(items) else set()


def _columns(node: ast.AST) -> set[str]:
    """Those that are named by `table["a"]`, `table[["a", "b"]]` or `table.a`."""
    if isinstance(node, ast.Attribute):
        return {node.attr}
    return _texts(node.slice) if isinstance(node, ast.Subscript) else set()
