"""A teacher and students, as programs."""

import csv
import io
from datetime import UTC, datetime, timedelta

API = "/api/v1/assignments"


def in_hours(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).isoformat()


class Person:
    def __init__(self, server, code, token):
        self.server, self.code, self.token = server, code, token

    def send(self, method, path="", body=None):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return self.server.http.request(method, f"{API}/{self.code}{path}", json=body, headers=headers)

    def ask(self, method, path="", body=None):
        response = self.send(method, path, body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def page(self, path):
        return self.server.http.get(path, headers={"Cookie": f"leaklab_token={self.token}"})


class Student(Person):
    def answer(self, task, **given):
        return self.send("POST", f"/tasks/{task}/answers", given)


class Teacher(Person):
    def __init__(self, server, *items, **more):
        response = server.http.post(API, json={"title": "Week 5", "due": in_hours(1), "items": items} | more)
        assert response.status_code == 201, response.text
        super().__init__(server, response.json()["code"], response.json()["teacher_token"])

    def join(self, student_id):
        return self.server.http.post(f"{API}/{self.code}/students", json={"student_id": student_id})

    def student(self, student_id):
        return Student(self.server, self.code, self.join(student_id).raise_for_status().json()["token"])

    def path_of(self, student_id):
        return next(f"/students/{one['key']}" for one in self.ask("GET")["students"] if one["student_id"] == student_id)

    def gradebook(self):
        rows = csv.DictReader(io.StringIO(self.send("GET", "/gradebook.csv").raise_for_status().text))
        return {row["student_id"]: row for row in rows}
