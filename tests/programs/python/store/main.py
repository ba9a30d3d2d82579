import os
from typing import Annotated

import httpx
from fastapi import Depends, FastAPI
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker, create_async_engine

SIZE = {"pool_size": int(os.environ["POOL_SIZE"]), "max_overflow": 0} if "POOL_SIZE" in os.environ else {}
engine = create_async_engine(os.environ["DATABASE"].replace("postgresql:", "postgresql+asyncpg:"), **SIZE)
sessions = async_sessionmaker(engine)
payments = httpx.AsyncClient(base_url=os.environ["UPSTREAM"], trust_env=False)
app = FastAPI()
STOCK = text("SELECT 1")


async def open_session():
    async with sessions() as session:
        yield session


Session = Annotated[AsyncSession, Depends(open_session)]


@app.get("/stock")
async def stock(session: Session):
    return await session.scalar(STOCK)


@app.get("/leak")
async def leak():
    return await sessions().scalar(STOCK)  # site: leak


async def current_user(session: Session):
    return await session.scalar(STOCK)  # site: checkout


@app.get("/checkout", dependencies=[Depends(current_user)])
async def checkout(session: Session, commit_first: bool = False):
    if commit_first:
        await session.commit()
    await payments.get("/?delay=1.5")  # busy: checkout


@app.get("/order")
async def order(session: Session, share: bool = False):
    await session.execute(text("SELECT pg_sleep(0.3)"))  # site: order
    if share:
        return await session.scalar(STOCK)
    async with sessions() as audit:
        return await audit.scalar(STOCK)


@app.get("/search")
async def search(session: Session):
    await session.execute(text("SELECT pg_sleep(seconds) FROM search_cost"))  # site: search


@app.get("/leased")
async def leased():
    return engine.pool.checkedout()
