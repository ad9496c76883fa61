# From the checkout's root: docker build -f infra/Dockerfile -t youju .
FROM python:3.11-slim-bookworm

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY shared shared
COPY functions functions
RUN python3 -m venv /opt/youju
RUN /opt/youju/bin/pip install --no-cache-dir --constraint constraints.txt .
RUN useradd --uid 10001 --create-home --home-dir /data youju

# The volume holds the secret key and the models, and the embedded database unless YOUJU_DATABASE_URL names another.
ENV HOME=/data YOUJU_HOME=/data/youju PATH=/opt/youju/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000

# The first start downloads the models.
HEALTHCHECK --start-period=10m CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/api/health'); assert c.getresponse().status == 200"]
CMD ["youju", "serve", "--host", "0.0.0.0", "--port", "8000"]
