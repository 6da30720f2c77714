"""The hall of `classroom.py` with 1,000 students, who mostly step to the next seed.

`HALL_STUDENTS=500` makes it another size.
"""

import os

from benchmarks.classroom import hall

if __name__ == "__main__":
    hall(int(os.environ.get("HALL_STUDENTS", "1000")), next_seed_share=0.75)
