"""A teacher and students, as programs."""

import csv
import io
from datetime import UTC, datetime, timedelta

API, CLASSES = "/api/v1/assignments", "/api/v1/classes"


def in_hours(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).isoformat()


class Person:
    def __init__(self, server, code, token, api=API):
        self.server, self.code, self.token, self.api = server, code, token, api

    def send(self, method, path="", body=None):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return self.server.http.request(method, f"{self.api}/{self.code}{path}", json=body, headers=headers)

    def ask(self, method, path="", body=None):
        response = self.send(method, path, body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def page(self, path):
        return self.server.http.get(path, headers={"Cookie": f"leaklab_token={self.token}"})


class Student(Person):
    def answer(self, task, **given):
        return self.send("POST", f"/tasks/{task}/answers", given)

    def at(self, homework):
        return Student(self.server, homework.code, self.token)


class Teacher(Person):
    def __init__(self, server, *items, headers=None, **more):
        new = {"title": "Week 5", "due": in_hours(1), "items": items} | more
        response = server.http.post(API, json=new, headers=headers)
        assert response.status_code == 201, response.text
        super().__init__(server, response.json()["code"], response.json()["teacher_token"])

    def join(self, student_id):
        return self.server.http.post(f"{self.api}/{self.code}/students", json={"student_id": student_id})

    def links(self):
        return dict(list(csv.reader(io.StringIO(self.send("GET", "/links.csv").raise_for_status().text)))[1:])

    def student(self, student_id):
        """By their link if there is a roster."""
        joined = self.join(student_id)
        link = self.links()[student_id] if joined.status_code == 403 else joined.raise_for_status().json()["link"]
        return Student(self.server, self.code, link.rpartition("/")[2], self.api)

    def path_of(self, student_id):
        return next(f"/students/{one['key']}" for one in self.ask("GET")["students"] if one["student_id"] == student_id)

    def gradebook(self):
        rows = csv.DictReader(io.StringIO(self.send("GET", "/gradebook.csv").raise_for_status().text))
        return {row["student_id"]: row for row in rows}


class TermTeacher(Teacher):
    def __init__(self, server, **more):
        made = server.http.post(CLASSES, json={"title": "Autumn"} | more).raise_for_status().json()
        Person.__init__(self, server, made["code"], made["teacher_token"], CLASSES)

    @classmethod
    def of(cls, teacher):
        Person.__init__(own := cls.__new__(cls), teacher.server, teacher.code, teacher.token, CLASSES)
        return own

    def set(self, *items, **more):
        return Teacher(
            self.server, *items, headers={"Authorization": f"Bearer {self.token}"}, **{"class": self.code} | more
        )
