# Neo4j for kgmem, on loopback only. docs/guides/server.md shows how to use it.
name: kgmem

services:
  # The image exits on a password that it cannot take, and would then be restarted without end.
  check-password:
    image: &neo4j neo4j:2026.08.1-community
    network_mode: none
    environment:
      PASSWORD: ${NEO4J_PASSWORD}
    entrypoint:
      - sh
      - -c
      - >-
        case "$$PASSWORD" in -*|*/*) ;; ????????*) exit 0;; esac;
        echo "NEO4J_PASSWORD needs 8 characters or more, with no / in it and no - at its start." >&2; exit 1

  neo4j:
    image: *neo4j
    restart: unless-stopped
    depends_on:
      check-password:
        condition: service_completed_successfully
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to a password of 8 characters or more, with no /}
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 512m
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      # Nothing is reported or broadcast, and the Browser's page may call no outside host.
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; script-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline';
        font-src 'self'; base-uri 'none'; object-src 'none'; frame-ancestors 'none';
        connect-src 'self' ws://127.0.0.1:7687 ws://localhost:7687
    volumes:
      - data:/data
    healthcheck:
      test: [CMD-SHELL, 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell "RETURN 1"']
      interval: 10s
      timeout: 20s
      retries: 6
      start_period: 60s

  # The command, for `docker compose run kgmem ...`. `up` leaves it out.
  kgmem: &kgmem
    profiles: [command]
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD}
    volumes:
      - models:/home/kgmem/.cache
    depends_on:
      neo4j:
        condition: service_healthy

  # The HTTP API, for `docker compose --profile api up`.
  api:
    <<: *kgmem
    profiles: [api]
    restart: unless-stopped
    # Every address of the container, and only loopback of the host.
    command: [api, serve, --host, 0.0.0.0, --port, "8000", --workers, "2"]
    ports:
      - 127.0.0.1:8000:8000
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      timeout: 10s
      retries: 6
      start_period: 180s

volumes:
  data:
  models:
