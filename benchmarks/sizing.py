"""Multiplies the measured cost of one message out to sizes that were not run."""

from benchmarks.common import load, save

VECTOR_BYTES = 384 * 4


def main() -> None:
    kilobytes, rate = load("scale")["kb_per_message"], load("speed")["ingest"]["per_second"]
    sizes = {"ten_million": 10**7, "one_billion": 10**9}
    save(
        "sizing",
        {
            name: {
                "disk_gb": n * kilobytes / 1e6,
                "vectors_gb": n * VECTOR_BYTES / 1e9,
                "ingest_days": n / rate / 86_400,
            }
            for name, n in sizes.items()
        },
    )


if __name__ == "__main__":
    main()
