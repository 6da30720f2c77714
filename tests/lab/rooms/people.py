"""Teachers and students who use a room through its API."""


class Person:
    def __init__(self, http, code, token, seed=None):
        self.http, self.code, self.token, self.seed = http, code, token, seed
        self.headers = {"Authorization": f"Bearer {token}"}

    def __call__(self, method, path="", body=None, **headers):
        return self.http.request(method, f"/api/v1/rooms/{self.code}{path}", json=body, headers=self.headers | headers)

    def view(self):
        return self("GET").raise_for_status().json()

    def admit(self, nickname=None):
        joined = self.http.post(f"/api/v1/rooms/{self.code}/students", json={"nickname": nickname}).json()
        return Person(self.http, self.code, joined["token"], joined["seed"])


def open_room(http, **opening):
    room = http.post("/api/v1/rooms", json=opening).raise_for_status().json()
    return Person(http, room["code"], room["teacher_token"])
