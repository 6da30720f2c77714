"""Every setting, with its help text. Each is a `--flag` and a `LEAKLAB_*` variable."""

import math
import os
import re
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

MB = 1024 * 1024


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """A container sees all of its host's cores but may use only its quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = (int(word) for name in files for word in (cgroup / name).read_text().split())
        except (OSError, ValueError):
            continue
        if quota > 0:
            return min(cores, math.ceil(quota / period))
    return cores


def _users_data_folder() -> Path:
    try:
        return user_data_path("leaklab", appauthor=False)
    except RuntimeError:
        # An arbitrary user id in a container has no home.
        return Path("leaklab-data")


def whole_address(url: str) -> str:
    if url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~-]*)?", url, re.ASCII):
        raise ValueError("use a whole address, such as http://192.168.1.20:8000")
    return url.rstrip("/")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LEAKLAB_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", description="Address to listen on. 0.0.0.0 lets other devices in.")
    port: int = Field(8000, ge=0, le=65535, description="Port to listen on.")
    data_dir: Path = Field(
        default_factory=_users_data_folder,
        description="Folder for the cache, and for what people store.",
    )
    database_url: str = Field(
        "", repr=False, description="postgresql://… keeps what people store, so that replicas can share it."
    )
    workers: int = Field(
        default_factory=lambda: min(usable_cores(), 4),
        ge=1,
        le=64,
        description="Processes for quick jobs. As many take slow jobs, at a lower priority, and as many read tables.",
    )
    job_seconds: float = Field(
        60,
        gt=0,
        description="CPU time that one computation may take, and on a busy server four times that by the clock. "
        "A recipe estimated to take longer is refused at once.",
    )
    job_memory_mb: int = Field(2048, ge=512, description="Address-space limit of one worker (Linux only).")
    queue_size: int = Field(
        400, ge=1, description="Quick jobs that may wait, and a tenth as many slow ones. Brief jobs count as less."
    )
    cache_memory_mb: int = Field(96, ge=1, description="Memory for cached results, single splits and pages.")
    cache_disk_mb: int = Field(256, ge=0, description="Disk for cached results. 0 turns the disk cache off.")
    warm_up: bool = Field(
        True, description="Compute the first results of the labs, lessons and challenges after start."
    )
    first_results: Path | None = Field(
        None,
        description="A file from `leaklab warm`, so that the lab starts warm. One from another version is ignored.",
    )
    access_log: bool = Field(True, description="Write a line for each request.")
    root_path: str = Field("", description="Path prefix behind a proxy, such as /leaklab.")
    public_url: str = Field("", description="The address that students open, prefix included. Used in QR codes.")
    frame_ancestors: str = Field("", description="Sites that may frame the lab, separated by spaces or commas.")
    uploads: bool = Field(True, description="Let people upload their own tables.")
    upload_days: float = Field(7, gt=0, le=3650, description="How long an upload is kept.")
    upload_quota_mb: int = Field(2048, ge=1, description="Disk for all uploads together.")
    course_days: float = Field(365, gt=0, le=3650, description="How long a teacher's course is kept.")
    course_quota_mb: int = Field(1024, ge=1, description="Disk for all courses together, with their tables and copies.")
    room_hours: float = Field(48, gt=0, le=87_600, description="How long a class room is kept.")
    assignment_days: float = Field(180, gt=0, le=3650, description="How long a class is kept after its last deadline.")
    room_key: str = Field(
        "",
        description="The key for opening a room, loading a course or setting homework. Without one, a lab that "
        "other machines can reach makes its own.",
    )

    @property
    def own_address(self) -> str:
        """For a command, which has no request to learn it from."""
        return self.public_url or f"http://127.0.0.1:{self.port}{self.root_path}"

    @field_validator("database_url")
    @classmethod
    def _postgres(cls, url: str) -> str:
        scheme = re.match(r"postgres(ql)?(\+psycopg)?://", url)
        if url and not scheme:
            raise ValueError("use postgresql://USER:PASSWORD@HOST:PORT/NAME, or leave it out to use the data folder")
        return f"postgresql://{url[scheme.end() :]}" if scheme else ""

    @field_validator("root_path")
    @classmethod
    def _prefix(cls, path: str) -> str:
        if not re.fullmatch(r"[\w./~-]*", path, re.ASCII):
            raise ValueError("use letters, digits, dashes and slashes, such as /leaklab")
        return f"/{path.strip('/')}".rstrip("/")

    @field_validator("public_url")
    @classmethod
    def _address(cls, url: str) -> str:
        return whole_address(url)

    @field_validator("frame_ancestors")
    @classmethod
    def _sites(cls, text: str) -> str:
        sites = [site.rstrip("/") for site in text.replace(",", " ").split()]
        if not all(re.fullmatch(r"\*|https?://[\w.*:-]+", site, re.ASCII) for site in sites):
            raise ValueError("list sites such as https://moodle.example.edu")
        return " ".join(sites)
