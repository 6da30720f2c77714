"""Finds a case by what it is like, so that no test depends on what a seed happens to give."""

from leaklab.lab.cases.case import case_of


def case_with(*faults, level=None, where=lambda case: True, **setting):
    def suits(case):
        alike = all((getattr(case.setting, name) or None) == wanted for name, wanted in setting.items())
        return set(case.faults) == set(faults) and alike and level in (None, case.level) and where(case)

    return next(filter(suits, map(case_of, range(20_000))))
