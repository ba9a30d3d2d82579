"""A Flask service with SQLAlchemy and requests."""

import os

import requests
from flask import Flask, request
from sqlalchemy import create_engine, text
from sqlalchemy.orm import Session

engine = create_engine(
    os.environ["DATABASE"].replace("postgresql:", "postgresql+psycopg2:"), pool_size=2, max_overflow=0
)
payments = requests.Session()
payments.trust_env = False
app = Flask(__name__)
recent = []


@app.get("/stock")
def stock():
    with Session(engine) as session:
        session.scalar(text("SELECT pg_sleep(0.02)"))
    payments.get(os.environ["UPSTREAM"], timeout=30)
    return str(os.getpid())


@app.get("/leak")
def leak():
    recent.append(Session(engine))
    recent[-1].scalar(text("SELECT 1"))  # site: leak
    return str(os.getpid())


@app.get("/checkout")
def checkout():
    with Session(engine) as session:
        session.scalar(text("SELECT 1"))  # site: checkout
        if "commit_first" in request.args:
            session.commit()
        payments.get(os.environ["UPSTREAM"] + "/?delay=1", timeout=30)  # busy: checkout
    return ""
