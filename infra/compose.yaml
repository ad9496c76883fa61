# Youju with PostgreSQL and pgvector. Settings go in .env, beside this file; docs/server.md has the steps.
name: youju

services:
  youju:
    build: {context: .., dockerfile: infra/Dockerfile}
    env_file: .env
    environment:
      YOUJU_DATABASE_URL: postgresql://youju@database/youju
      PGPASSWORD: ${DATABASE_PASSWORD:?Set DATABASE_PASSWORD in .env}
      # The port is open to this machine alone, whose proxy arrives from Docker's own network.
      YOUJU_TRUSTED_PROXIES: 172.16.0.0/12,192.168.0.0/16
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["youju:/data"]
    depends_on:
      database: {condition: service_healthy}
    init: true
    stop_grace_period: 60s
    restart: unless-stopped

  database:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: youju
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?Set DATABASE_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql"]
    shm_size: 1g
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, youju]
      interval: 5s
      retries: 20
    restart: unless-stopped

volumes:
  youju:
  database:
