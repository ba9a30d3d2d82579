"""Reads the first bytes of objects with boto3, from the endpoint that it is given."""

import sys

import boto3
from botocore.config import Config

endpoint, then = sys.argv[1:]
credentials = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
s3 = boto3.client("s3", "us-east-1", endpoint_url=endpoint, config=Config(proxies={}), **credentials)


def magic_number(key):
    body = s3.get_object(Bucket="photos", Key=key)["Body"]  # site: magic_number
    try:
        return body.read(4)
    finally:
        if then == "close":
            body.close()


for number in range(3):
    magic_number(str(number))
