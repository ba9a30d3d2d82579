import gc
import threading
import time

from django.db import connection
from django.http import HttpResponse
from django.urls import path


def notify(request):
    def in_background():
        connection.cursor().execute("SELECT 1")  # site: notify
        if "close" in request.GET:
            connection.close()

    worker = threading.Thread(target=in_background)
    worker.start()
    worker.join()
    gc.collect()
    return HttpResponse()


def render(request):
    connection.cursor().execute("SELECT 1")  # site: render
    if "close" in request.GET:
        connection.close()
    time.sleep(1)  # busy: render
    return HttpResponse()


urlpatterns = [path("notify", notify), path("render", render)]
