# The kgmem command, for use with a Neo4j elsewhere. Build it from the repository's root:
#   docker build -f docker/Dockerfile -t kgmem .
FROM python:3.12-slim

COPY pyproject.toml README.md /source/
COPY kgmem /source/kgmem
RUN pip install --no-cache-dir "/source[api,mcp,ui]" \
    && rm -r /source \
    && useradd --create-home kgmem \
    && install -d -o kgmem -g kgmem /home/kgmem/.cache

USER kgmem
WORKDIR /home/kgmem
# A store started inside the container would vanish with it, so NEO4J_URI is required.
ENV KGMEM_LOCAL_SERVER=0
ENTRYPOINT ["kgmem"]
CMD ["status"]
