"""What a column's name hints at, in English. A name alone never makes a finding."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
ID = {"id", "uuid", "guid", "identifier"}
_LABEL = ID | {"name", "no", "nr", "nbr", "num", "number", "code", "key", "ref"}
_SUBJECT = {
    *("subject", "subj", "patient", "person", "participant", "individual", "user", "customer", "client", "student"),
    *("speaker", "author", "player", "employee", "animal", "device", "machine", "household", "account", "pid"),
    *("member", "respondent", "volunteer", "writer", "donor"),
}
PLACE = {"zip", "zipcode", "postcode", "neighborhood", "neighbourhood", "suburb", "city", "town", "district", "borough"}
"""New rows usually come from the same places as the old ones, so a place is a category."""
MOMENT = {"time", "timestamp", "date", "datetime", "year", "day"}
TIME = MOMENT | {"t", "step", "epoch", "period", "month", "week", "hour", "minute", "sec", "seconds"}
BEFOREHAND = {
    *("lag", "prev", "previous", "prior", "before", "past", "baseline", "pre", "planned", "expected", "old"),
    *("birth", "born", "dob", "birthday", "birthdate"),
}
_AFTERWARDS = {"after", "post", "final", "outcome", "result", "reason", "refund", "recoveries", "resolution"}
_DURATION = {"duration", "followup", "futime", "survtime", "survival", "los", "stay", "elapsed"}
_ONLY_A_DURATION = {"time", "days", "follow", "up", "fu", "surv"}


def words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


def names_a_subject(name: str) -> bool:
    """patient_no does, and patient_age does not."""
    own = words(name)
    joined = {word.removesuffix("id") for word in own} - {""}
    return (own <= _SUBJECT | _LABEL and bool(own & _SUBJECT)) or (bool(joined) and joined <= _SUBJECT)


def names_a_label(name: str) -> bool:
    return bool(words(name) & ID) or names_a_subject(name)


def names_a_duration(name: str) -> bool:
    own = words(name)
    is_coded = re.fullmatch(r"[a-z]\W?time", name.lower())  # As dtime is, for the time until death.
    return bool(is_coded or own & _DURATION or (own and own <= _ONLY_A_DURATION))


def names_an_aftermath(name: str) -> bool:
    """How something ended, or how long it took, is known only once it is over."""
    return not words(name) & BEFOREHAND and (bool(words(name) & _AFTERWARDS) or names_a_duration(name))


def names_the_target(name: str, target: str) -> bool:
    """As price_per_room does for price, G2 for G3, and “Quit Score” for “Quit Value”."""
    own, targets = words(name), words(target)
    stem = targets - {"total", "value", "label", "flag"} or targets
    return bool(stem) and stem <= own and not own & (BEFOREHAND | {"last"})
