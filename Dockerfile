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
ENTRYPOINT ["mlabel", "app", "--host", "0.0.0.0", "--port", "8501", "--no-browser"]
