"""The benchmark's S3."""

import functools
import os
import subprocess
from pathlib import Path

import boto3
from hdfs import SERVICES
from topics import SHIFT

BUCKET = "warehouse"


@functools.cache
def start() -> str:
    """Returns its address as a path's prefix."""
    subprocess.run([SERVICES, "up", "s3"], check=True)
    os.environ["AWS_ENDPOINT_URL"], os.environ["AWS_REGION"] = f"http://127.0.0.1:{8333 + SHIFT}", "us-east-1"
    os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"] = "penstock", "penstock-secret"
    return f"s3://{BUCKET}"


def move_to_local(folder: Path) -> None:
    """From the same path in the bucket."""
    for each in boto3.resource("s3").Bucket(BUCKET).objects.filter(Prefix=f"{str(folder)[1:]}/"):
        copy = Path("/", each.key)
        copy.parent.mkdir(parents=True, exist_ok=True)
        each.Object().download_file(str(copy))
        each.delete()
