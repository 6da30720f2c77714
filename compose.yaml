services:
  leaklab:
    build: .
    ports:
      - "8000:8000"
    # Passed on from your shell or an .env file, when set. docs/reference.md explains each.
    environment:
      - LEAKLAB_DATABASE_URL
      - LEAKLAB_WORKERS
      - LEAKLAB_JOB_SECONDS
      - LEAKLAB_JOB_MEMORY_MB
      - LEAKLAB_QUEUE_SIZE
      - LEAKLAB_CACHE_MEMORY_MB
      - LEAKLAB_CACHE_DISK_MB
      - LEAKLAB_WARM_UP
      - LEAKLAB_ACCESS_LOG
      - LEAKLAB_ROOT_PATH
      - LEAKLAB_PUBLIC_URL
      - LEAKLAB_FRAME_ANCESTORS
      - LEAKLAB_UPLOADS
      - LEAKLAB_UPLOAD_DAYS
      - LEAKLAB_UPLOAD_QUOTA_MB
      - LEAKLAB_COURSE_DAYS
      - LEAKLAB_COURSE_QUOTA_MB
      - LEAKLAB_ROOM_HOURS
      - LEAKLAB_ASSIGNMENT_DAYS
      - LEAKLAB_ROOM_KEY
    volumes:
      - data:/data
    tmpfs:
      - /tmp:mode=1777,size=512m
    read_only: true
    init: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    restart: unless-stopped

volumes:
  data:
