# PostgreSQL, a server and two workers on one host. docs/cluster.md has the steps.
name: signalbox

x-signalbox: &signalbox
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    SIGNALBOX_DATABASE_URL: postgres://signalbox:${POSTGRES_PASSWORD:?set it in .env}@postgres/signalbox
  # The models' keys and the connections' secrets, the same for every process.
  env_file:
    - path: keys.env
      required: false
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-running: &running
  <<: *signalbox
  restart: unless-stopped
  # A drain takes up to 20 s. Raise this with --drain-seconds.
  stop_grace_period: 30s
  depends_on:
    publish:
      condition: service_completed_successfully

services:
  postgres:
    image: postgres:15-bookworm
    # Each Signalbox process opens up to 11.
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: signalbox
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    shm_size: 256mb
    restart: unless-stopped
    healthcheck:
      # By TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, signalbox]
      interval: 2s
      start_period: 60s

  publish:
    <<: *signalbox
    command: [publish, --root, /workspace]
    volumes:
      - type: bind
        source: ${WORKSPACE_FOLDER:?set it in .env}
        target: /workspace
        read_only: true
    depends_on:
      postgres:
        condition: service_healthy

  serve:
    <<: *running
    command:
      - serve
      - --listen=0.0.0.0:7446
      - --public-url=${PUBLIC_URL:?set it in .env}
      - --cert=/run/secrets/certificate
      - --key=/run/secrets/key
    ports: ['${HTTPS_PORT:-443}:7446']
    secrets: [certificate, key]
    healthcheck:
      # The certificate is for the public name, and not for this address.
      test:
        - CMD
        - node
        - --eval
        - >-
          https.get('https://127.0.0.1:7446/healthz', { rejectUnauthorized: false },
          (answer) => process.exit(answer.statusCode === 200 ? 0 : 1))
      interval: 10s
      timeout: 5s
      start_period: 30s

  # It has no port to probe. The jobs of a worker that hangs pass to another.
  worker:
    <<: *running
    command: [worker]
    deploy:
      replicas: 2

secrets:
  certificate:
    file: chain.pem
  key:
    file: key.pem

volumes:
  database:
