# Temporal on PostgreSQL, its UI, and a worker that serves examples/order. See docs/deploying.md.
name: sagaloop

x-job: &job
  image: temporalio/admin-tools:1.30.1
  entrypoint: [/bin/sh]
  restart: on-failure:10
  volumes: ['./deploy:/deploy:ro']

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:-temporal}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP, since the server that first sets up the database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 2s
      retries: 60

  schema:
    <<: *job
    command: [/deploy/create-schema.sh]
    environment:
      SQL_PASSWORD: *password
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.30.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: '5432'
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/dynamic-config.yaml
    volumes: ['./deploy:/deploy:ro']
    ports: ['127.0.0.1:7233:7233']
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 2s
      retries: 60
    depends_on:
      schema: { condition: service_completed_successfully }

  namespace:
    <<: *job
    command: [/deploy/create-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: { condition: service_healthy }

  ui:
    image: temporalio/ui:2.34.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ['127.0.0.1:8233:8080']
    depends_on:
      temporal: { condition: service_healthy }

  worker:
    build: .
    restart: unless-stopped
    command:
      - worker
      - --blueprints=/blueprints
      - --handlers=/blueprints/handlers.mjs
      - --health=8080
      - --metrics=0.0.0.0:9464
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes: ['./examples/order:/blueprints:ro', 'work:/work']
    ports: ['127.0.0.1:9464:9464']
    # Longer than the worker's own grace period, so that steps are not killed while they finish.
    stop_grace_period: 70s
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
      interval: 5s
      start_period: 20s
    depends_on:
      namespace: { condition: service_completed_successfully }

volumes:
  postgres:
  work:
