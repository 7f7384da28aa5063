# Set POSTGRES_PASSWORD and CURVECAST_API_KEY, then `docker compose up`. See docs/deploy.md.
# Any other variable may be unset or empty, which means its default.
name: curvecast

x-curvecast: &curvecast
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # Rotates, so that logs never fill the disk.

x-cluster: &cluster
  CURVECAST_SCHEDULER_ADDRESS: tls://scheduler:8786
  CURVECAST_TLS_DIR: /certs
  CURVECAST_LOG_LEVEL: ${CURVECAST_LOG_LEVEL:-}

x-timing: &timing
  interval: 30s
  timeout: 20s
  start_period: 60s

# Workers get the certificate and the compute network: no database, artifacts or internet.
x-worker: &worker
  <<: *curvecast
  environment:
    <<: *cluster
    CURVECAST_WORKERS: ${CURVECAST_WORKERS:-}
    CURVECAST_WORKER_MEMORY: ${CURVECAST_WORKER_MEMORY:-}
    CURVECAST_DEVICE: ${CURVECAST_DEVICE:-}
  volumes: ["certs:/certs:ro"]
  networks: [compute]
  depends_on:
    scheduler: { condition: service_healthy }

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    logging: { driver: local }
    environment:
      POSTGRES_USER: curvecast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random string}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      <<: *timing
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, curvecast]

  certs:
    <<: *curvecast
    command: curvecast certs /certs
    restart: "no"
    volumes: ["certs:/certs"]
    network_mode: none

  scheduler:
    <<: *curvecast
    command: curvecast scheduler --host 0.0.0.0 --port 8786
    environment: *cluster
    volumes: ["certs:/certs:ro"]
    networks: [compute]
    depends_on:
      certs: { condition: service_completed_successfully }
    healthcheck:
      <<: *timing
      test: [CMD, curvecast, ping]

  worker:
    <<: *worker
    command: curvecast worker --role classical
    healthcheck:
      <<: *timing
      test: [CMD, curvecast, ping, --role, classical]

  quantum:
    <<: *worker
    command: curvecast worker --role quantum
    healthcheck:
      <<: *timing
      test: [CMD, curvecast, ping, --role, quantum]

  api:
    <<: *curvecast
    command: curvecast serve --host 0.0.0.0 --port 8000
    environment:
      <<: *cluster
      CURVECAST_DATABASE_URL: postgresql://curvecast@postgres:5432/curvecast
      # Apart from the URL, where special characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random string}
      CURVECAST_MODELS_STORE: /data/models_store
      CURVECAST_API_KEY: ${CURVECAST_API_KEY:?set it to a long random string}
      CURVECAST_READ_ONLY_KEY: ${CURVECAST_READ_ONLY_KEY:-}
      CURVECAST_ALERT_URLS: ${CURVECAST_ALERT_URLS:-}
      CURVECAST_RPC_URL: ${CURVECAST_RPC_URL:-}
      CURVECAST_CURVE_URL: ${CURVECAST_CURVE_URL:-}
      CURVECAST_CURVE_API_URL: ${CURVECAST_CURVE_API_URL:-}
      CURVECAST_LLAMA_URL: ${CURVECAST_LLAMA_URL:-}
      CURVECAST_BINANCE_URL: ${CURVECAST_BINANCE_URL:-}
      CURVECAST_SOURCE_PAUSE_SECONDS: ${CURVECAST_SOURCE_PAUSE_SECONDS:-}
      CURVECAST_SOURCE_CACHE_SECONDS: ${CURVECAST_SOURCE_CACHE_SECONDS:-}
      CURVECAST_TASK_TIMEOUT_SECONDS: ${CURVECAST_TASK_TIMEOUT_SECONDS:-}
      CURVECAST_QUANTUM_WAIT_SECONDS: ${CURVECAST_QUANTUM_WAIT_SECONDS:-}
      # With no value, each is passed only if it is set: an empty https_proxy would hide HTTPS_PROXY.
      HTTP_PROXY:
      HTTPS_PROXY:
      NO_PROXY:
      http_proxy:
      https_proxy:
      no_proxy:
    volumes: ["data:/data", "certs:/certs:ro"]
    networks: [default, database, compute]
    ports: ["127.0.0.1:${API_PORTS:-8000}:8000"]
    stop_grace_period: 30s
    depends_on:
      postgres: { condition: service_healthy }
      scheduler: { condition: service_healthy }
    healthcheck:
      <<: *timing
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get("http://127.0.0.1:8000/ready", trust_env=False).raise_for_status()

networks:
  database: { internal: true }
  compute: { internal: true }

volumes:
  postgres:
  data:
  certs:
