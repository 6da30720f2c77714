services:
  leaklab:
    build: .
    ports:
      - "8000:8000"
    # Passed on from your shell or an .env file, when set. docs/deployment.md lists every setting.
    environment:
      - LEAKLAB_PUBLIC_URL
      - LEAKLAB_ROOT_PATH
      - LEAKLAB_FRAME_ANCESTORS
      - LEAKLAB_ROOM_KEY
      - LEAKLAB_UPLOADS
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
