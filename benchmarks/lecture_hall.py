"""The hall of `classroom.py` with 1,000 students, who mostly step to the next seed."""

from benchmarks.classroom import hall

if __name__ == "__main__":
    hall(1000, next_seed_share=0.75)
