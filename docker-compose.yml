# `make up` writes the secrets to .env and starts this. Any setting in docs/settings.md can go there.
name: dither

x-environment: &environment
  DITHER_DATA_DIR: /data
  DITHER_DATABASE_URL: postgresql://dither:${POSTGRES_PASSWORD:?run make up, which writes .env}@postgres:5432/dither
  DITHER_BROKER_URL: redis://:${REDIS_PASSWORD:?run make up, which writes .env}@redis:6379/0

x-dither: &dither
  build: .
  env_file: .env
  volumes:
    - files:/data
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  init: true
  restart: unless-stopped
  # A worker needs up to 10 s to checkpoint and hand its job back.
  stop_grace_period: 15s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *dither
  command: [dither, worker]
  environment:
    <<: *environment
    DITHER_BOOTSTRAP_KEY: ""
  healthcheck:
    test: [CMD, python, -P, -m, worker.health]
    interval: 15s
    timeout: 15s
    start_period: 2m

services:
  api:
    <<: *dither
    command: [dither, serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    environment:
      <<: *environment
      DITHER_BOOTSTRAP_KEY: ${DITHER_BOOTSTRAP_KEY:?run make up, which writes .env}
    ports:
      - ${API_ADDRESS:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]
      interval: 5s
      timeout: 10s
      start_period: 1m

  worker: *worker

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args: {EXTRAS: gpu}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu, utility, compute]}

  # No volume: the database holds every job, and what Redis loses is sent again.
  redis:
    image: redis:7-alpine
    user: redis
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 2s
    restart: unless-stopped

  postgres:
    image: postgres:17-alpine
    user: postgres
    environment:
      POSTGRES_USER: dither
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - records:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the image's first-run server does not offer.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, dither]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

volumes:
  files:
  records:
