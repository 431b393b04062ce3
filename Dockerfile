# See docs/hosting.md.
FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir /source \
    && useradd --create-home --uid 1000 mlabel \
    && install --directory --owner mlabel /data

USER mlabel
ENV MLABEL_DATA_DIR=/data
VOLUME /data
EXPOSE 8501
# Any answer will do, since the page's own address depends on --base-path.
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8501, timeout=10); c.request('GET', '/_stcore/health'); exit(c.getresponse().status >= 500)"]
ENTRYPOINT ["mlabel", "app", "--host", "0.0.0.0", "--port", "8501", "--no-browser"]
