"""The benchmark's HDFS."""

import functools
import os
import subprocess
from pathlib import Path

from topics import HERE, SHIFT

SERVICES = HERE.parents[1] / "deploy/services"


@functools.cache
def start() -> str:
    """Returns its address as a path's prefix."""
    subprocess.run([SERVICES, "up", "hdfs"], check=True)
    return f"hdfs://127.0.0.1:{8020 + SHIFT}"


def move_to_local(folder: Path) -> None:
    """With Hadoop's own client, from the same path on HDFS."""
    class_path = subprocess.check_output([SERVICES, "jars", "hdfs"], text=True).strip()
    shell = ["java", "-cp", f"{os.environ['HADOOP_CONF_DIR']}:{class_path}", "org.apache.hadoop.fs.FsShell"]
    for words in (
        ["-get", "-ignoreCrc", f"{start()}{folder}", str(folder)],
        ["-rm", "-r", f"{start()}{folder.parent}"],
    ):
        subprocess.run([*shell, *words], check=True, stdout=subprocess.DEVNULL)
