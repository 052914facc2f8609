"""A real S3 server, read with boto3."""

import functools

import boto3
import botocore.config
from broker import HOST, free_shift
from remote import Server

BUCKET = "warehouse"


def free_s3_shift():
    """Also for a metastore that uses it. Its highest ports stay below those that `free_port` gives."""
    ports = [9083, *(port + extra for port in range(8333, 8337) for extra in (0, 10_000))]
    return next(shift for shift in iter(lambda: free_shift(*ports), 0) if shift <= 3600)


class S3(Server):
    def __init__(self, data, shift=None):
        super().__init__(data, shift or free_s3_shift(), "s3")
        self.url, self.port = f"s3://{BUCKET}", 8333 + self.shift
        self.sink = {"s3": {"endpoint": f"http://{HOST}:{self.port}", "region": "us-east-1"}}
        self.environment = {"AWS_ACCESS_KEY_ID": "penstock", "AWS_SECRET_ACCESS_KEY": "penstock-secret"}

    @functools.cached_property
    def client(self):
        return boto3.session.Session("penstock", "penstock-secret", region_name="us-east-1").client(
            "s3", endpoint_url=self.sink["s3"]["endpoint"], config=botocore.config.Config(proxies={})
        )

    def walk(self, path):
        for page in self.client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=path[1:] + "/"):
            for each in page.get("Contents", []):
                if not each["Key"].endswith("/"):
                    yield "/" + each["Key"], each["Size"]

    def read(self, path):
        try:
            return self.client.get_object(Bucket=BUCKET, Key=path[1:])["Body"].read()
        except self.client.exceptions.NoSuchKey:
            return None

    def write(self, path, content):
        self.client.put_object(Bucket=BUCKET, Key=path[1:], Body=content)

    def staged(self, root):
        uploads = self.client.list_multipart_uploads(Bucket=BUCKET, Prefix=root[1:] + "/").get("Uploads", [])
        return [each["Key"] for each in uploads]
