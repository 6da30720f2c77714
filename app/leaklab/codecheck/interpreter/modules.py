"""Names, and the person's own modules. A module that only defines things is read when one of them is first used."""

import ast
import posixpath

from leaklab.codecheck.document import NoCodeError
from leaklab.codecheck.interpreter.machine import Machine
from leaklab.codecheck.knowledge import functions
from leaklab.codecheck.project import SourceFile
from leaklab.codecheck.values import Imported, OwnModule, Plain, Scope, Value
from leaklab.errors import LabError

_DEFINING = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)


def look_up(m: Machine, name: str, scope: Scope | None) -> Value | None:
    while scope:
        if name in scope.names:
            return scope.names[name]
        if name in scope.imported:
            # Taken out first, so that two modules that each take it from the other come to an end.
            module, theirs = scope.imported.pop(name)
            return scope.names.setdefault(name, member(m, module, theirs))
        if scope.starred and not name.startswith("_"):
            starred, scope.starred = scope.starred, []
            found = next(filter(None, (look_up(m, name, load(m, each)) for each in reversed(starred))), None)
            scope.starred = starred
            if found:
                return found
        scope = scope.outer
    return None


def member(m: Machine, module: OwnModule, name: str) -> Value:
    if found := look_up(m, name, load(m, module)) or _at(m, posixpath.join(module.path, name)):
        return found
    dotted = f"{module.path.replace('/', '.')}.{name}"
    if module.file:
        m.skip(m.statement, "missing", dotted)
    return Imported(f".{dotted}")


def _at(m: Machine, path: str, *, bare_folder: bool = True) -> OwnModule | None:
    if path not in m.modules:
        file = next(filter(m.project.has_file, (posixpath.join(path, "__init__.py"), f"{path}.py")), None)
        if file is None and not (bare_folder and (not path or m.project.has_folder(path))):
            return None
        m.modules[path] = OwnModule(path, file)
    return m.modules[path]


def find(m: Machine, dotted: str, level: int = 0) -> OwnModule | None:
    """As Python would from the script's folder, or from the top of its project."""
    parts, importer = dotted.split(".") if dotted else [], m.project.cells[m.cell].file
    if level:
        return _at(m, "/".join([*importer.split("/")[:-level], *parts]))
    folders = m.project.search_path(m.script)
    if parts[0] in functions.LIBRARIES:
        return _at(m, posixpath.join(folders[0], *parts), bare_folder=False)
    folders += [posixpath.dirname(importer), *m.more_path]
    paths = [posixpath.join(folder, *parts) for folder in dict.fromkeys(folders)]
    found = (_at(m, path, bare_folder=bare) for bare in (False, True) for path in paths)
    return next((each for each in found if each and each.file != importer), None)


def extend_path(m: Machine, folder: Value | None) -> None:
    """`sys.path.append`. The folder may be given from the script's own, or from any above it."""
    text = (folder.value if folder.known else folder.suffix) if isinstance(folder, Plain) else ""
    if inner := "/".join(part for part in str(text).replace("\\", "/").split("/") if part.strip(".")):
        m.more_path += [posixpath.join(start, inner) for start in m.project.search_path(m.script)]


def _opened(m: Machine, module: OwnModule) -> SourceFile | None:
    try:
        return m.project.open(module.file) if module.file else None
    except NoCodeError:
        return None
    except LabError as error:
        m.skip(m.statement, "unreadable", f"{module.file}: {error.message}")
        return None


def load(m: Machine, module: OwnModule) -> Scope:
    if module.scope is None:
        module.scope = top_scope(m, module.path.replace("/", "."))
        if file := _opened(m, module):
            m.run_file(file, module.scope)
    return module.scope


def top_scope(m: Machine, name: str) -> Scope:
    return Scope({"__name__": Plain(name), "__file__": m.unknown(single=True)})


def _arrive(m: Machine, module: OwnModule) -> None:
    """One that does more than define things does that when it is imported."""
    if module.scope is None and (file := _opened(m, module)) and not all(map(_only_defines, file.cells[0].body)):
        load(m, module)


def _only_defines(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.If(test=ast.Compare(left=ast.Name(id="__name__")), orelse=[]):
            return True
    return isinstance(statement, _DEFINING)


def import_modules(m: Machine, node: ast.Import) -> None:
    for alias in node.names:
        root = alias.name.partition(".")[0]
        meant = alias.name if alias.asname else root
        if module := find(m, alias.name):
            _arrive(m, module)
            module = _at(m, module.path.removesuffix(alias.name.removeprefix(meant).replace(".", "/")))
        m.put(m.scope.names, alias.asname or root, module or Imported(meant))


def import_names(m: Machine, node: ast.ImportFrom) -> None:
    if module := find(m, node.module or "", node.level):
        _arrive(m, module)
    for alias in node.names:
        name = alias.asname or alias.name
        if name == "*":
            m.scope.starred += [module] if module else []
        elif module is None:
            m.put(m.scope.names, name, Imported(f"{'.' * node.level}{node.module or ''}.{alias.name}"))
        elif m.journal or m.scope.outer or module.scope is m.scope:
            m.put(m.scope.names, name, member(m, module, alias.name))
        else:
            m.scope.names.pop(name, None)
            m.scope.imported[name] = module, alias.name
