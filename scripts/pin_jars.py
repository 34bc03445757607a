"""Print the pinned jar list for a Neo4j release. Needs Maven.

python scripts/pin_jars.py 2026.08.1 > kgmem/server/neo4j-2026.08.1.jars
"""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BROWSER = "5.24.0"

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kgmem</groupId><artifactId>pins</artifactId><version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{neo4j}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId><version>{browser}</version>
    </dependency>
  </dependencies>
</project>"""

LISTED = re.compile(r"^\s*([^:\s]+):([^:]+):jar:(?:([^:]+):)?([^:]+):(?:compile|runtime):(.+?\.jar)", re.M)


def main(version: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM.format(neo4j=version, browser=BROWSER))
        options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename=true", "-DoutputFile=list"]
        subprocess.run(
            ["mvn", "-B", "-q", "dependency:list", *options], cwd=folder, check=True, stdout=sys.stderr
        )
        listed = sorted(LISTED.findall(Path(folder, "list").read_text()))
    print(f"# Made by `python scripts/pin_jars.py {version}`: SHA-256, bytes, Maven coordinates.")
    for group, artifact, classifier, jar_version, path in listed:
        content = Path(path).read_bytes()
        coordinates = ":".join(filter(None, [group, artifact, jar_version, classifier]))
        print(hashlib.sha256(content).hexdigest(), len(content), coordinates)


if __name__ == "__main__":
    main(sys.argv[1])
