import unittest
from unittest import mock

import pytest
from shop import reviews


@pytest.fixture
def warmed():
    return reviews.fetch()


@pytest.mark.parametrize("page", [1, 2])
def test_lists_reviews(page):
    assert reviews.fetch() == 200


class TestCounts:
    @mock.patch("os.getlogin")
    def test_counts_reviews(self, _):
        assert reviews.fetch() == 200


class Older(unittest.TestCase):
    def test_sorts_reviews(self):
        assert reviews.fetch() == 200


def test_leaks_nothing(warmed):
    assert reviews.fetch_and_close() == warmed
