"""Picks the mend for a fault, and writes those that leave each line where it is."""

import ast
import re

from leaklab.codecheck import rows as sets
from leaklab.codecheck.judging import FoundLeak
from leaklab.codecheck.knowledge import classes
from leaklab.codecheck.mending.moving import Mover, split_line
from leaklab.codecheck.mending.names import NameIndex, start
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
from leaklab.codecheck.project import Project
from leaklab.codecheck.rows import Site
from leaklab.codecheck.trace import LEARNING, RESAMPLING, Event, Kind, Trace

SELECTION = "sklearn.model_selection"
_GROW_WITH_ROWS = ("sum", "nansum", "count", "size", "prod", "norm", "value_counts", "count_nonzero")
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)
_HANDLES_ONE_END = re.compile(r"ffill|bfill|: *-|\.head\(")
"""Ways to deal with the gaps at one end of a column, which would miss them at the other."""


def mend(fault: FoundLeak, project: Project, index: NameIndex, trace: Trace) -> list[LineChange]:
    """`index` is that of the finding's file. No mend reaches into another."""
    try:
        changes = Mender(fault, project, index, trace).changes()
    except (CannotWriteError, RecursionError):
        return []
    return sorted(changes)


class Mender:
    def __init__(self, fault: FoundLeak, project: Project, index: NameIndex, trace: Trace) -> None:
        self.fault, self.project, self.index, self.trace = fault, project, index, trace
        self.event, self.evaluation, self.text = fault.event, fault.evaluation, Text(project.cells)

    def changes(self) -> list[LineChange]:
        cut, site, file = self.evaluation.boundary, self.event.site, self.index.file
        # A line that was not read may read anything.
        unread = (cell for (cell, _), (why, _) in self.trace.skipped.items() if why != "hidden_labels")
        require(not any(self.project.cells[cell].file == file.name for cell in unread))
        if self.event.estimator and self.event.kind not in (Kind.MODEL, Kind.CHOICE):
            require(_step_name(self.event) in classes.KINDS.keys() - classes.NO_TRANSFORM)
        if self.fault.code != "look_ahead" and Kind.SCALE in (self.event.kind, self.event.use):
            # Test rows may now fall outside the range that a later line counts on, as a logarithm does.
            later = self.evaluation.prediction.features.total >> self.event.number + 1 << self.event.number + 1
            by_hand = self.trace.each(later & self.trace.of_kind(Kind.FIXED))
            require(
                not any(
                    called(node).startswith(("log", "sqrt"))
                    for each in by_hand
                    for node in ast.walk(each.site.statement)
                )
            )
        near = self.trace.events[max(self.event.number - 20, 0) : self.event.number + 20]
        require(not any(each.call.name in _GROW_WITH_ROWS and each.site.statement is site.statement for each in near))
        match self.fault.code:
            case "time_shuffled":
                return self._keep_order()
            case "look_ahead":
                return self._look_back()
            case "refit_on_test":
                return self._use_training_numbers()
            case "test_not_transformed":
                return self._transform_test()
            case "test_reused" if not self.event.estimator:
                return self._choose_by_folds()
            case "scored_on_training_rows" if cut is None:
                return self._add_split()
            case "fit_before_split" | "fit_outside_folds" | "resampled_before_split" if cut:
                self._require_here(site, cut.site)
                if cut.kind == "span":
                    return self._learn_from_head()
                if start(site) < start(cut.site):
                    # Another file may import the table as it is now.
                    require(self.index.function_of(site) or not self.project.is_imported(self.index.file.name))
                    return (
                        self._into_pipeline()
                        if cut.kind == "folds"
                        else Mover(self.fault, self.text, self.index, self.trace).changes()
                    )
        return self._fit_on_training_rows()

    def _require_here(self, *sites: Site) -> None:
        """They share a file and a function, so a name means the same to all."""
        require(all(self.project.cells[site.cell].file == self.index.file.name for site in sites))
        require(len({self.index.function_of(site) for site in sites}) == 1)

    def _require_last_fit(self, fitted: Site, used: Site) -> None:
        """After a loop, a step knows only what its last pass taught it."""
        loops = [each for each in self.index.around(fitted.node) if isinstance(each, _LOOPS)]
        require(all(each in self.index.around(used.node) for each in loops))

    def _require_once(self, event: Event) -> None:
        """A line that also runs on other rows cannot be changed for these alone."""
        require(all(each.rows == event.rows for each in self.trace.at_node[event.site.node] if each.kind == event.kind))

    def _fit_on_training_rows(self) -> list[LineChange]:
        """The split has happened, and the line takes the tables that went into it."""
        site, split = self.event.site, split_line(self.evaluation.boundary)
        self._require_here(site, split.site)
        call, function = method_call(site.node)
        require(function.attr == "fit" and call.args and not call.keywords and start(split.site) < start(site))
        sides = split.sides_by_name
        for name in map(name_of, call.args):
            require(
                name in sides
                and not any(self.index.may_change(each, split.site, site) for each in (name, sides[name][0]))
            )
        return [self.text.swap(site, {each: sides[name_of(each)][0] for each in call.args})]

    def _learn_from_head(self) -> list[LineChange]:
        """The rows are cut by a slice, so the step can stay where it is and learn from the first part."""
        site, heads = self.event.site, sets.beyond(self.evaluation.train, self.event.rows)
        require(len(heads) == 1 and self.event.kind not in RESAMPLING and not self.event.by)
        head = heads[0][0].site
        match head.node:
            case ast.Subscript(
                value=table, slice=ast.Slice(lower=None, upper=ast.Name() | ast.Constant() as stop, step=None)
            ):
                require(getattr(table, "attr", "") != "loc" and not isinstance(getattr(stop, "value", 0), str))
            case _:
                raise CannotWriteError
        self._require_here(site, head)
        for name in names_in(stop):
            stores = [use.at for use in self.index.uses(name.id, site) if use.sets]
            require(len(stores) == 1 and stores[0] < start(site))
        reorders = self.evaluation.shaped & self.trace.of_kind(Kind.TIDY, Kind.PAST, Kind.UNFOLLOWED)
        require(reorders < self.event.bit and all(at <= self.event.number for at in self.trace.mixed_at))
        first, swaps = f"[:{self.text.of(head.cell, stop)}]", dict[ast.AST, str]()
        for event in self._on_its_line(*LEARNING):
            call, function = method_call(event.site.node)
            require(event.rows == self.event.rows)
            if event.estimator is None:
                require(
                    event.kind == Kind.STATISTIC
                    and isinstance(function.value, ast.Name | ast.Subscript | ast.Attribute)
                )
                require(
                    getattr(function.value, "id", "") not in self.index.imports
                    and self.trace.holds_rows.get(names_in(function.value)[0])
                )
                swaps[function.value] = self.text.of(site.cell, function.value) + first
                continue
            require(
                call.args
                and not call.keywords
                and all(isinstance(each, ast.Name | ast.Subscript) for each in call.args)
            )
            given = [self.text.of(site.cell, each) for each in call.args]
            fitted = f"{self.text.of(site.cell, function.value)}.fit({', '.join(each + first for each in given)})"
            require(function.attr in ("fit", "fit_transform") and event.kind != Kind.ENCODE)
            swaps[call] = fitted if function.attr == "fit" else f"{fitted}.transform({given[0]})"
        return [self.text.swap(site, swaps)]

    def _on_its_line(self, *kinds: Kind) -> list[Event]:
        events = (each for node in ast.walk(self.event.site.statement) for each in self.trace.at_node.get(node, ()))
        return [each for each in events if each.kind in kinds]

    def _into_pipeline(self) -> list[LineChange]:
        """Where folds are the table's only readers, the step can go inside them."""
        site, resamples = self.event.site, self.event.kind in RESAMPLING
        call, function = method_call(site.node)
        match site.statement:
            case ast.Assign(targets=[target], value=value) if value is call and self.event.estimator:
                made = list(map(name_of, target.elts if isinstance(target, ast.Tuple) else [target]))
            case _:
                raise CannotWriteError
        given = list(map(name_of, call.args))
        require(function.attr in ("fit_transform", "fit_resample") and len(given) >= len(made) == 1 + resamples)
        require(not call.keywords and self.index.parents.get(site.statement) is self.index.function_of(site))
        step = self.text.of(site.cell, function.value)
        require(isinstance(function.value, ast.Call) or not self.index.after(name_of(function.value), site))
        readers: dict[ast.Call, Site] = {}
        for position, name in enumerate(made, 1):
            for use in self.index.after(name, site):
                folds = self.index.parents[use.node]
                if not isinstance(folds, ast.Call) or called(folds) not in ("cross_val_score", "cross_val_predict"):
                    raise CannotWriteError
                require(len(folds.args) == 3 and folds.args[position] is use.node)
                require(all(each.arg in ("cv", "scoring", "n_jobs") for each in folds.keywords))
                require(all(name == ast.unparse(folds.args[2]) for name in made[1:] or given[1:]))
                readers[folds] = Site(use.at[0], use.statement, folds)
        require(readers and len({each.statement for each in readers.values()}) == len(readers))
        self._require_here(site, *readers.values())
        needed = {*given, *(name.id for name in names_in(function.value))}
        require(not any(self.index.may_change(name, site, reader) for name in needed for reader in readers.values()))
        library = "imblearn.pipeline" if resamples else "sklearn.pipeline"
        changes = [self.text.replace(site, *self.index.importing(library, "make_pipeline", site))]
        for folds, reader in readers.items():
            swaps: dict[ast.AST, str] = dict(zip(folds.args[1 : 1 + len(made)], given, strict=False))
            swaps[folds.args[0]] = f"make_pipeline({step}, {self.text.of(reader.cell, folds.args[0])})"
            changes.append(self.text.swap(reader, swaps))
        return changes

    def _use_training_numbers(self) -> list[LineChange]:
        event, site = self.event, self.event.site
        self._require_once(event)
        taught = self.trace.each(self.evaluation.prediction.model_shaped & self.trace.of_kind(event.kind))
        twins = [each for each in taught if each.number < event.number and _step_name(each) == _step_name(event)]
        twins = [each for each in twins if each.reads == event.reads]
        require(len(twins) == 1)
        twin = twins[0].site
        self._require_here(site, twin)
        self._require_last_fit(twin, site)
        (call, function), fitted = method_call(site.node), method_call(twin.node)[1].value
        if event.estimator is None:
            # Filling gaps leaves a mean or a median as it was, so it can be taken again.
            require(event.use == Kind.FILL and function.attr in ("mean", "median") and not event.by)
            require(len(self._on_its_line(Kind.STATISTIC)) == 1 and twins[0].applied)
            require(not any(self.index.may_change(name.id, twins[0].applied[0], site) for name in names_in(fitted)))
            require(called(getattr(twin.statement, "value", None)) == "fillna")
            return [self.text.swap(site, {function.value: self.text.of(twin.cell, fitted)})]
        name = name_of(fitted)
        others = self.index.between(name, twin, site)
        require(call.args and all(getattr(self.index.parents[use.node], "attr", "") == "transform" for use in others))
        if function.attr == "fit_transform":
            own = function.value
            require(isinstance(own, ast.Call) or name_of(own) == name or not self.index.after(name_of(own), site))
            return [self.text.swap(site, {call: f"{name}.transform({self.text.of(site.cell, call.args[0])})"})]
        require(function.attr == "fit")
        if not isinstance(site.statement, ast.Expr) or site.statement.value is not call:
            return [self.text.swap(site, {call: name})]
        if (own_name := name_of(function.value)) != name:
            require(
                not any(
                    getattr(self.index.parents[use.node], "attr", "").startswith("fit")
                    for each in (name, own_name)
                    for use in self.index.after(each, site)
                )
            )
            return [self.text.replace(site, f"{own_name} = {name}")]
        require(self.index.same_block(site.statement, twin.statement))
        return [self.text.replace(site)]

    def _transform_test(self) -> list[LineChange]:
        site, tested = self.event.site, self.evaluation.prediction.site
        self._require_here(site, tested)
        self._require_last_fit(site, tested)
        (call, function), asked = method_call(site.node), method_call(tested.node)[0]
        missing = self.evaluation.prediction.fits[-1].features.total & ~self.evaluation.prediction.features.total
        require(
            missing == self.event.bit and getattr(site.statement, "value", None) is call and call.args and asked.args
        )
        require(
            isinstance(call.args[0], ast.Name) and isinstance(getattr(site.statement, "targets", [None])[0], ast.Name)
        )
        require(
            function.attr == "fit_transform" and not self.index.between(name := name_of(function.value), site, tested)
        )
        return [self.text.swap(tested, {asked.args[0]: f"{name}.transform({name_of(asked.args[0])})"})]

    def _look_back(self) -> list[LineChange]:
        """The gaps move to the other end of the column, or new ones appear, so something has to drop them."""
        site = self.event.site
        self._require_here(site)
        require(not self.fault.makes_target and self.event.kind != Kind.IN_WINDOW)
        tidying = self.trace.each(self.evaluation.shaped & self.trace.of_kind(Kind.TIDY))
        drops = any(each.number > self.event.number and _drops_gaps(each, self.event.into) for each in tidying)
        swaps: dict[ast.AST, str] = {}
        for event in self._on_its_line(Kind.AHEAD, self.event.kind):
            self._require_once(event)
            call, function = method_call(event.site.node)
            table = self.text.of(site.cell, function.value)
            match function.attr, call.args:
                case "shift" | "diff" | "pct_change", [ast.UnaryOp(op=ast.USub(), operand=steps) as ahead]:
                    require(drops or not _HANDLES_ONE_END.search(self.index.text))
                    swaps[ahead] = self.text.of(site.cell, steps)
                case "rolling", _ if drops or (
                    event.kind == Kind.AHEAD and not _HANDLES_ONE_END.search(self.index.text)
                ):
                    kept = [*call.args[:2], *(each for each in call.keywords if each.arg not in ("center", "closed"))]
                    own_answer = self.evaluation.target & set(event.reads or ())
                    require(drops or not own_answer)
                    settings = [self.text.of(site.cell, each) for each in kept] + (
                        ['closed="left"'] if own_answer else []
                    )
                    swaps[call] = f"{table}.rolling({', '.join(settings)})"
                case "bfill", [] if drops and not call.keywords:
                    swaps[call] = f"{table}.ffill()"
                case _:
                    raise CannotWriteError
        return [self.text.swap(site, swaps)]

    def _keep_order(self) -> list[LineChange]:
        site = self.fault.site
        if not isinstance(call := site.node, ast.Call) or not all(each.arg for each in call.keywords):
            raise CannotWriteError
        require(
            not self.trace.mixed_at and called(call) in ("train_test_split", "cross_val_score") and len(call.args) < 5
        )
        above: list[str] = []
        dropped, added = ("shuffle", "stratify", "random_state"), "shuffle=False"
        if called(call) == "cross_val_score":
            above, added = self.index.importing(SELECTION, "TimeSeriesSplit", site), "cv=TimeSeriesSplit()"
        given = [each for each in (*call.args, *call.keywords) if getattr(each, "arg", "") not in (*dropped, "cv")]
        arguments = ", ".join([*(self.text.of(site.cell, each) for each in given), added])
        return [self.text.swap(site, {call: f"{self.text.of(site.cell, call.func)}({arguments})"}, *above)]

    def _add_split(self) -> list[LineChange]:
        """Only where one line predicts and scores, so that no other line gets fewer predictions than before."""
        site, scored = self.event.site, self.evaluation.site
        self._require_here(site, scored)
        call, function = method_call(site.node)
        require(
            function.attr == "fit"
            and len(call.args) == 2
            and not call.keywords
            and site.statement is not scored.statement
        )
        require(self.evaluation.prediction.site.statement is scored.statement and not self.evaluation.held_out)
        require(not self.evaluation.shaped & self.trace.of_kind(Kind.PAST) and not sets.sides_of(self.evaluation.test))
        require(not any(self.index.may_change(name.id, site, scored) for each in call.args for name in names_in(each)))
        require(self.index.same_block(site.statement, scored.statement))
        require(len({each.site.node for each in self.trace.predictions}) == 1)
        names = [self.index.fresh(name) for name in ("X_train", "X_test", "y_train", "y_test")]
        X, y = (self.text.of(site.cell, each) for each in call.args)
        held = dict(zip(map(ast.dump, call.args), names[1::2], strict=True))
        swaps = {each: held[ast.dump(each)] for each in ast.walk(scored.node) if ast.dump(each) in held}
        require(
            sorted(swaps.values()) == names[1::2]
            and len(getattr(scored.node, "args", ())) == 2
            and not getattr(scored.node, "keywords", ())
        )
        above = [
            *self.index.importing(SELECTION, "train_test_split", site),
            f"{', '.join(names)} = train_test_split({X}, {y})",
        ]
        return [
            self.text.swap(site, dict(zip(call.args, names[::2], strict=True)), *above),
            self.text.swap(scored, swaps),
        ]

    def _choose_by_folds(self) -> list[LineChange]:
        """Each try is scored by folds of the training rows. The test that follows is then the only one."""
        require(self.event.predictions and self.evaluation.prediction not in self.event.predictions)
        tried = self.event.predictions[-1]
        if not tried.fits or tried.scored is None or len({each.scored for each in self.event.predictions}) > 1:
            raise CannotWriteError
        (fit, fitting), (score, scoring) = method_call(tried.fits[-1].event.site.node), method_call(tried.scored.node)
        self._require_here(tried.scored, tried.fits[-1].event.site, self.fault.site)
        require(scoring.attr == "score" and scoring.value is fit and isinstance(fitting.value, ast.Call))
        require(
            len(fit.args) == 2
            and not fit.keywords
            and not tried.model_shaped & self.trace.of_kind(Kind.PAST, *LEARNING)
        )
        require(tried.model.call.path.startswith("sklearn") or "." not in tried.model.call.path)
        given = ", ".join(self.text.of(tried.scored.cell, each) for each in (fitting.value, *fit.args))
        above = self.index.importing(SELECTION, "cross_val_score", tried.scored)
        return [self.text.swap(tried.scored, {score: f"cross_val_score({given}).mean()"}, *above)]


def _step_name(event: Event) -> str:
    return event.estimator.call.name if event.estimator else event.call.name


def _drops_gaps(event: Event, columns: tuple[str, ...]) -> bool:
    subset = event.call.constant(None, "subset")
    names_them = isinstance(subset, list) and columns and all(name in subset for name in columns)
    return event.call.name == "dropna" and bool(names_them or not event.call.keywords.keys() - {"inplace"})
