# Three nodes behind nginx, with PostgreSQL and SeaweedFS. docs/deploying.md says what .env must hold.
name: bottega

services:
  proxy:
    image: nginx:1.28
    restart: unless-stopped
    ports: ["443:443"]
    volumes:
      - ./nginx/site.conf:/etc/nginx/conf.d/site.conf:ro
      - ./tls:/etc/nginx/tls:ro
    configs:
      - {source: upstream, target: /etc/nginx/conf.d/upstream.conf}
    depends_on:
      node: {condition: service_healthy}

  node:
    build: {context: .., dockerfile: deploy/Dockerfile}
    restart: unless-stopped
    deploy: {replicas: 3}
    init: true
    stop_grace_period: 40s
    # Bubblewrap must make namespaces and mount /proc. It needs no capability for that.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined, no-new-privileges]
    cap_drop: [ALL]
    networks: [default, stores]
    environment:
      BOTTEGA_DATABASE_URL: postgres://bottega:${POSTGRES_PASSWORD:?}@database/bottega
      BOTTEGA_BLOB_URL: s3://bottega/blobs
      AWS_ENDPOINT_URL: http://blobs:8333
      AWS_REGION: us-east-1
      AWS_ACCESS_KEY_ID: bottega
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?}
      BOTTEGA_SECRET_KEY: ${BOTTEGA_SECRET_KEY:?}
      BOTTEGA_BOOTSTRAP_KEY: ${BOTTEGA_BOOTSTRAP_KEY:?}
      BOTTEGA_MODEL_URL: ${BOTTEGA_MODEL_URL:-}
      BOTTEGA_MODEL_KEY: ${BOTTEGA_MODEL_KEY:-}
      BOTTEGA_MODEL_API: ${BOTTEGA_MODEL_API:-}
      BOTTEGA_LOG_FORMAT: json
    depends_on:
      database: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}

  database:
    image: postgres:17
    restart: unless-stopped
    networks: [stores]
    environment:
      POSTGRES_USER: bottega
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that sets a new database up does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bottega]
      interval: 2s
      retries: 30

  # Only its S3 port asks for a key, so it must stay on the inner network.
  blobs:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    networks: [stores]
    command: [server, -dir=/data, -ip=blobs, -ip.bind=0.0.0.0, -s3, -volume.max=0, -master.volumeSizeLimitMB=1024]
    environment:
      AWS_ACCESS_KEY_ID: bottega
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?}
    volumes: ["blobs:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 30

  bucket:
    image: chrislusf/seaweedfs:4.18
    networks: [stores]
    entrypoint: [sh, -c, "echo 's3.bucket.create -name bottega' | weed shell -master=blobs:9333"]
    depends_on:
      blobs: {condition: service_healthy}

configs:
  upstream:
    # Docker's name server gives the address of every node, so `--scale node=5` needs no change here.
    content: |
      upstream bottega {
          zone bottega 64k;
          least_conn;
          resolver 127.0.0.11 valid=5s;
          server node:8470 resolve;
          keepalive 32;
      }

networks:
  stores: {internal: true}

volumes:
  database:
  blobs:
