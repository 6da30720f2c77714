"""The code's own functions and classes, which are followed into at each call."""

import ast

from leaklab.codecheck.interpreter import carrying, estimators, library, scoring
from leaklab.codecheck.interpreter.flow import as_data, has_rows, join, listed, mixing, shaping, unfollowed
from leaklab.codecheck.interpreter.machine import Frame, Machine
from leaklab.codecheck.knowledge import classes, functions
from leaklab.codecheck.trace import Kind, Sample
from leaklab.codecheck.values import (
    UNKNOWN,
    BoundMethod,
    Call,
    Class,
    Data,
    Entries,
    Estimator,
    Function,
    Imported,
    Instance,
    Items,
    Plain,
    Scope,
    Value,
)

MOST_DEPTH = 16
SPREAD = "**"
"""The keyword under which a call holds a `**mapping` whose keys are not known."""


def define(m: Machine, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs = [*zip(reversed(positional), reversed(arguments.defaults), strict=False)]
    pairs += [
        (name, default) for name, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if default
    ]
    return Function(node, m.cell, m.scope, {name.arg: m.evaluate(default) for name, default in pairs})


def decorate(m: Machine, function: Function, decorators: list[ast.expr]) -> Value:
    """One's own decorators are followed. A known library's leave the rows alone, and any other may not."""
    made: Value = function
    for node in reversed(decorators):
        named = m.evaluate(node.func if isinstance(node, ast.Call) else node)
        if isinstance(named, Function):
            made = m.call(m.evaluate(node), Call(getattr(named.node, "name", ""), node, [made], cell=m.cell))
        elif isinstance(named, Imported) and named.path.partition(".")[0] not in functions.LIBRARIES:
            function.wrapper = Call(named.name, node, cell=m.cell)
    return made


def invoke(m: Machine, function: Function, call: Call, receiver: Value | None = None) -> Value:
    if len(m.frames) >= MOST_DEPTH or any(
        frame.function is function for frame in m.frames[-MOST_DEPTH:] if frame.receiver is receiver
    ):
        return unfollowed(m, call.to(call.name, *call.args, **call.keywords))
    m.spend(10)
    m.trace.reached.add(function.node)
    frame = Frame(function, receiver)
    scope = Scope(_arguments(m, function, call, receiver), function.scope)
    with m.setting(scope=scope, cell=function.cell, frames=[*m.frames, frame], statement=m.statement):
        if isinstance(function.node, ast.Lambda):
            return m.evaluate(function.node.body)
        if function.node.name == functions.SAMPLER:
            m.trace.sample = Sample(call, function.node.body, len(m.trace.events))
        m.run(function.node.body)
    if frame.yielded:
        return listed(frame.yielded, is_open=True)
    result = join(m, frame.returned) if frame.returned else Plain(None)
    if function.wrapper and isinstance(result, Data):
        return result.replace(shaped=result.shaped | mixing(m, function.wrapper, result))
    return result


def _arguments(m: Machine, function: Function, call: Call, receiver: Value | None) -> dict[str, Value]:
    arguments = function.node.args
    names = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
    given = [receiver, *call.args] if receiver else call.args
    every = [*names, *(each.arg for each in arguments.kwonlyargs)]
    bound = function.defaults | dict(zip(names, given, strict=False))
    bound |= {name: value for name, value in call.keywords.items() if name in every}
    for name in every:
        if name not in bound:
            bound[name] = call.keywords.get(SPREAD) or _not_given(m, function, name)
    if arguments.vararg:
        bound[arguments.vararg.arg] = Items(given[len(names) :])
    if arguments.kwarg:
        rest = {
            UNKNOWN if name == SPREAD else name: value for name, value in call.keywords.items() if name not in every
        }
        bound[arguments.kwarg.arg] = Entries(rest)
    return bound


def _not_given(m: Machine, function: Function, name: str) -> Value:
    statement = function.node if isinstance(function.node, ast.stmt) else m.statement
    with m.setting(cell=function.cell if statement is function.node else m.cell, statement=statement):
        return m.unseen(Call(name, statement))


def ancestors(of: Class) -> list[Class]:
    found = [of]
    for each in found:
        found += [base for base in each.bases if isinstance(base, Class) and base not in found][
            : MOST_DEPTH - len(found)
        ]
    return found


def member(of: Class, name: str) -> Value | None:
    return next((each.members[name] for each in ancestors(of) if name in each.members), None)


def _library_base(of: Class) -> Imported | None:
    bases = [base for each in ancestors(of) for base in each.bases if isinstance(base, Imported)]
    return next((base for base in bases if not base.name.endswith(("Mixin", "object", "BaseEstimator"))), None)


def _decorated(function: Function, name: str) -> bool:
    return any(getattr(each, "id", "") == name for each in getattr(function.node, "decorator_list", []))


def instantiate(m: Machine, of: Class, call: Call) -> Value:
    m.trace.reached.add(of.node or call.node)
    base = _library_base(of)
    made = Call(base.name if base else of.name, call.node, call.args, call.keywords, base.path if base else "")
    settings = shaping(m, *call.values) & m.trace.of_kind(Kind.CHOICE, Kind.LOOP)
    instance = Instance(of, {}, carrying.renew(m, Estimator(made, shaped=settings)))
    if isinstance(start := member(of, "__init__"), Function):
        invoke(m, start, call, instance)
    else:
        # A dataclass or a named tuple.
        instance.members |= dict(zip(of.members, call.args, strict=False)) | call.keywords
    return instance


def attribute(m: Machine, owner: Instance | Class, name: str, node: ast.AST) -> Value:
    if isinstance(owner, Class):
        return member(owner, name) or m.unknown()
    if name in owner.members:
        return owner.members[name]
    found = member(owner.of, name)
    if isinstance(found, Function):
        is_property = _decorated(found, "property")
        return invoke(m, found, Call(name, node, cell=m.cell), owner) if is_property else BoundMethod(owner, name)
    return found or estimators.attribute(m, owner.estimator, name, node)


def class_method(m: Machine, owner: Class, call: Call) -> Value:
    found = member(owner, call.name)
    if isinstance(found, Function) and _decorated(found, "classmethod"):
        return invoke(m, found, call, owner)
    return m.call(found, call) if found else m.unknown()


def call_instance(m: Machine, instance: Instance, call: Call) -> Value:
    if member(instance.of, "__call__"):
        return method(m, instance, call.to("__call__", *call.args, **call.keywords))
    if library.is_metric(instance.of.name):
        return scoring.metric(m, call)
    return estimators.method(m, instance.estimator, call.to("forward", call.get(0) or Items(call.values)))


def method(m: Machine, instance: Instance, call: Call) -> Value:
    name, own = call.name, instance.estimator
    if "reset" in name or "init_" in name:
        carrying.renew(m, own)
    if name in instance.members:
        return m.call(instance.members[name], call)
    found = None if name == "split" and own.call.name in classes.SPLITTERS else member(instance.of, name)
    if isinstance(found, Function) and not (name == "forward" or (name in classes.PREDICT and _is_by_hand(own))):
        before = m.trace.of_kind(Kind.MODEL)
        result = invoke(m, found, call, None if _decorated(found, "staticmethod") else instance.behind or instance)
        is_model = name in ("fit", "train") and member(instance.of, "predict") and as_data(m, call.get(0))
        if is_model and m.trace.of_kind(Kind.MODEL) == before:
            # A model written from scratch: whatever its sums do, it learns from these rows.
            estimators.method(m, own, call.to("fit", *call.values[:2]))
        return result
    if name == "fit_transform" and member(instance.of, "transform"):
        if member(instance.of, "fit"):
            method(m, instance, call.to("fit", *call.args, **call.keywords))
        return method(m, instance, call.to("transform", call.get(0, *classes.FEATURES)))
    if name == "score" and member(instance.of, "predict"):
        return estimators.score(m, instance, call)
    if name in ("__init__", "__getitem__"):
        return Plain(None)
    result = estimators.method(m, own, call)
    return instance if result is own else result


def _is_by_hand(estimator: Estimator) -> bool:
    return bool(estimator.fits) and estimator.call.name not in classes.NETWORK_BASES


def call_estimator(m: Machine, estimator: Estimator, call: Call) -> Value:
    """A network, a layer or a loss is called like a function."""
    name = estimator.call.name
    if library.is_metric(name) or name.endswith(("Crossentropy", "Error", "Accuracy")):
        return scoring.metric(m, call)
    if name == "Parallel":
        return call.get(0) or m.unknown()
    is_network = name in (*classes.KEEP_TRAINING, "estimator") or estimators.is_foreign(estimator)
    if not has_rows(m, *call.values) and not (is_network and m.passes and as_data(m, call.get(0))):
        estimator.shaped |= estimators.adapted(m, call)
        return estimator
    transforms = name in classes.KINDS or estimator.call.path.startswith(("torchvision.transforms", "transformers"))
    transforms |= name in functions.ROW_WISE_CALLABLES
    if transforms:
        return estimators.transform(m, estimator, call.to("transform", call.values[0]))
    return estimators.method(m, estimator, call.to("forward", call.values[0]))


def try_unused(m: Machine, thing: Function | Class) -> None:
    """Code that only defines things is read as if each were called, with tables that are not known."""
    call = Call("", m.statement, cell=m.cell)
    if isinstance(thing, Function):
        if thing.node not in m.trace.reached:
            invoke(m, thing, call)
    elif thing.node not in m.trace.reached and isinstance(instance := instantiate(m, thing, call), Instance):
        for each in list(thing.members.values()):
            is_unused = isinstance(each, Function) and each.node not in m.trace.reached
            if is_unused and isinstance(each, Function) and len(each.node.args.args) - len(each.defaults) == 1:
                invoke(m, each, call, instance)
