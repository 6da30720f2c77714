"""Things to store."""

from leaklab.lab.rooms.activities.poll import Poll

TABLE = """n,x,word,seen,blank
9007199254740993,0.1,"é, ""a"" b",2024-01-31 10:00,
2,,,,
3,1e-300,=1+1,1999-12-01,
""".encode()
LARGE = b"a\n" + b"1.2345678901\n" * 35_000
QUESTION = Poll(question="island-by-island")


def room_with_votes(rooms, voters=(3, 1, 2)):
    code = rooms.create()[0]
    rooms.start_round(code, QUESTION)
    for nickname in ("Zoë", None, "rude word"):
        rooms.join(code, nickname)
    rooms.remove_nickname(code, 3)
    rooms.record_mended(code, 1, "scaler-first")
    for student in voters:
        rooms.answer(code, student, lambda *_, student=student: student % 2)
    return code
