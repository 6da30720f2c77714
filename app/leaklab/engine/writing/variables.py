"""The variables that hold one set of rows in the exported code."""

from collections.abc import Iterable


class Variables:
    """Names such as X_train and y_train, by role."""

    def __init__(self, roles: Iterable[str], suffix: str = "") -> None:
        self.suffix = suffix
        self.names = {role: role + suffix for role in roles}

    def __getitem__(self, role: str) -> str:
        return self.names[role]

    def at(self, role: str, rows: str, *, frames: bool) -> str:
        """Some rows of it, by position."""
        return f"{self[role]}{'.iloc' if frames and role == 'X' else ''}[{rows}]"

    def rewrite(self, role: str) -> str:
        """The name for a new value. After a change of `suffix`, the old variable is left as it was."""
        self.names[role] = role + self.suffix
        return self.names[role]
