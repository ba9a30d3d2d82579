"""FastAPI as its tutorial has it: synchronous dependencies and views, each of which may get another worker thread."""

import asyncio
import os
from typing import Annotated

import httpx
from fastapi import Depends, FastAPI
from sqlalchemy import create_engine, orm, text

ADMITTED = asyncio.Semaphore(30)
STOCK = text("SELECT 1")


async def admit(limited: bool = False):
    async with ADMITTED if limited else asyncio.Lock():
        yield


engine = create_engine(
    os.environ["DATABASE"].replace("postgresql:", "postgresql+psycopg2:"), pool_size=4, max_overflow=0, pool_timeout=3
)
payments = httpx.Client(base_url=os.environ["UPSTREAM"], trust_env=False)
app = FastAPI(dependencies=[Depends(admit)])


def open_session():
    with orm.Session(engine) as session:
        yield session


Session = Annotated[orm.Session, Depends(open_session)]


def current_user(session: Session):
    return session.scalar(STOCK)  # site: user


@app.get("/stock", dependencies=[Depends(current_user)])
def stock(session: Session):
    return session.scalar(STOCK)


@app.get("/checkout", dependencies=[Depends(current_user)])
def checkout(session: Session, commit_first: bool = False):
    if commit_first:
        session.commit()
    payments.get("/?delay=1")  # busy: checkout


@app.get("/order", dependencies=[Depends(current_user)])
def order():
    with orm.Session(engine) as audit:
        return audit.scalar(STOCK)  # inner: order
