"""`/check` says how to go on when reading is not enough."""

START = "import pandas as pd\nfrom mine import tidy\ndf = pd.read_csv('a.csv')\n"
END = "a, b, c, d = train_test_split(df.drop(columns='y'), df.y)\nSVC().fit(a, c).score(b, d)\n"


def test_only_an_unsure_check_points_to_the_proof(http):
    unsure, clear = (http.post("/check", data={"source": START + line + END}).text for line in ("df = tidy(df)\n", ""))
    assert 'data-status="unsure"' in unsure and "leaklab prove your_file.py" in unsure
    assert 'data-status="clear"' in clear and "leaklab prove" not in clear
