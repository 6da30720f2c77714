# nginx, two replicas and PostgreSQL:
#   POSTGRES_PASSWORD=letters-and-digits docker compose -f compose.replicas.yaml up
x-replica: &replica
  build: .
  environment:
    LEAKLAB_DATABASE_URL: postgresql://leaklab@postgres/leaklab
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    # Passed on from your shell or an .env file, when set.
    LEAKLAB_WORKERS:
    LEAKLAB_JOB_SECONDS:
    LEAKLAB_JOB_MEMORY_MB:
    LEAKLAB_QUEUE_SIZE:
    LEAKLAB_CACHE_MEMORY_MB:
    LEAKLAB_CACHE_DISK_MB:
    LEAKLAB_WARM_UP:
    LEAKLAB_ACCESS_LOG:
    LEAKLAB_ROOT_PATH:
    LEAKLAB_PUBLIC_URL:
    LEAKLAB_FRAME_ANCESTORS:
    LEAKLAB_UPLOADS:
    LEAKLAB_UPLOAD_DAYS:
    LEAKLAB_UPLOAD_QUOTA_MB:
    LEAKLAB_COURSE_DAYS:
    LEAKLAB_COURSE_QUOTA_MB:
    LEAKLAB_ROOM_HOURS:
    LEAKLAB_ASSIGNMENT_DAYS:
    LEAKLAB_ROOM_KEY:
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
