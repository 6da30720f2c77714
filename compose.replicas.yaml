# nginx, two replicas and PostgreSQL:
#   POSTGRES_PASSWORD=letters-and-digits docker compose -f compose.replicas.yaml up
x-replica: &replica
  build: .
  environment:
    LEAKLAB_DATABASE_URL: postgresql://leaklab@postgres/leaklab
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    LEAKLAB_PUBLIC_URL:
    LEAKLAB_ROOT_PATH:
    LEAKLAB_FRAME_ANCESTORS:
    LEAKLAB_ROOM_KEY:
    LEAKLAB_UPLOADS:
  # The image gives each replica a /data of its own, which holds only caches.
  tmpfs:
    - /tmp:mode=1777,size=512m
  read_only: true
  init: true
  cap_drop:
    - ALL
  security_opt:
    - no-new-privileges:true
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy

services:
  lab1: *replica
  lab2: *replica

  nginx:
    image: nginx:stable-alpine
    ports:
      - "8000:8000"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
    restart: unless-stopped
    # nginx looks the replicas' names up once, so it starts again whenever they are made anew.
    depends_on:
      lab1: { condition: service_started, restart: true }
      lab2: { condition: service_started, restart: true }

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: leaklab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "leaklab"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
