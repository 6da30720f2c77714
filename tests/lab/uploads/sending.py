"""Sends tables to a running lab."""

from tests.auditing.tables import as_csv

STEPS = [{"block": "split"}, {"block": "standard_scaler"}, {"block": "knn"}]


def send(http, content, name="table.csv", **options):
    content = content if isinstance(content, bytes) else as_csv(content)
    return http.post("/api/v1/datasets", files={"file": (name, content)}, data=options)


def upload(http, content, name="table.csv", **options):
    response = send(http, content, name, **options)
    assert response.status_code == 201, response.text
    return response.json()["id"]


def run(http, upload_id):
    return http.post("/api/v1/runs", json={"dataset": upload_id, "target": "y", "steps": STEPS, "splits": 2})
