# Three invented projects, model-written and model-labelled before the hooks were.
# A turn is [prompt, steps..., reply]. A step is {run, error?} or {edit}. A question is [prompt, evidence].
projects:
  ledgerly:
    agent: claude-code
    conversations:
      - - ["Set up the test suite. We run tests with `uv run pytest -x -n 4`, never plain pytest, because the fixtures need the locked environment.", {edit: pyproject.toml}, {run: "uv run pytest -x -n 4"}, "I added pytest-xdist to the dev group and a conftest with a transactional database fixture. All 38 tests pass."]
        - ["Always run ruff before you commit anything here.", "Understood."]
        - ["what's taking so long in collection?", {run: "uv run pytest --collect-only -q"}, "Collection imports weasyprint through billing/pdf.py, which costs four seconds. I moved that import into the render function."]
      - - ["Two customers got a 500 when creating invoices this morning, can you look", {run: "uv run pytest tests/test_numbering.py", error: "psycopg.errors.UniqueViolation: duplicate key value violates unique constraint \"invoice_no_key\"\nDETAIL:  Key (no)=(2026-0412) already exists."}, {edit: billing/numbering.py}, "Two workers read the same maximum and both added one. I now take a row lock on the counter table with SELECT FOR UPDATE, so numbers are handed out one at a time."]
        - ["why not just a sequence?", "A sequence leaves gaps after a rollback, and German tax law requires gapless invoice numbers. So the counter row stays."]
        - ["ok thanks", "You're welcome."]
      - - ["We decided to store all money as integer cents. Floats caused a one cent drift in the March statements.", {edit: billing/money.py}, {edit: migrations/0019_amounts_to_cents.py}, "Done. Amounts are BigIntegerField now, and the migration multiplies by 100 with Decimal."]
        - ["and VAT rounding?", "VAT is rounded half-up on each line and then summed, which matches what the accountant's DATEV export expects."]
      - - ["The Stripe webhook is marking some invoices paid twice", {run: "grep -rn payment_intent billing/"}, {edit: billing/webhooks.py}, "Stripe delivers events at least once. I added a processed_events table keyed by the event id, and the handler returns 200 early for an id that it has seen."]
        - ["How do I try that locally?", {run: "stripe listen --forward-to localhost:8000/hooks/stripe"}, "Keep the Stripe CLI listener running and call stripe trigger payment_intent.succeeded in a second terminal."]
      - - ["Write down how we deploy: staging goes out with `fly deploy -c fly.staging.toml`, production only from a signed tag through the release workflow.", {edit: docs/deploying.md}, "I wrote it up, with the rollback command too."]
        - ["Never deploy to production on the last two days of the month, that's when the billing run happens.", "Noted, I will keep to that."]
      - - ["The customer list page takes 9 seconds for our biggest tenant", {run: "uv run python manage.py debugsqlshell"}, {edit: customers/views.py}, "It was an N+1: each row fetched its open balance separately. One annotated subquery brings the page from 9 s to 240 ms."]
        - ["nice. add an index too if it helps", {run: "uv run python manage.py migrate", error: "django.db.utils.InternalError: CREATE INDEX CONCURRENTLY cannot run inside a transaction block"}, {edit: migrations/0023_balance_index.py}, "I set atomic = False on that migration, and it applied."]
      - - ["Should background jobs go on Celery or something lighter? We only have reminders and PDF rendering.", "With two job types and Postgres already there, a database-backed queue is enough. Procrastinate needs no broker, whereas Celery would add Redis to operate."]
        - ["Agreed, let's go with Procrastinate. I don't want to run Redis.", {edit: jobs/app.py}, {edit: jobs/reminders.py}, "The worker is set up. Dunning reminders go out 7, 14 and 30 days after the due date."]
      - - ["Polish customers see boxes instead of letters in their PDFs", {run: "fc-list | grep -i noto"}, {edit: Dockerfile}, "The slim image has no font with ł or ś. I added fonts-noto-core to the image and set it first in the invoice stylesheet."]
        - ["FYI Marta Kowalczyk owns the invoice templates, any layout change needs her review.", "Got it."]
      - - ["CI is red again on test_due_dates but only around midnight", {run: "uv run pytest tests/test_due_dates.py", error: "AssertionError: assert datetime.date(2026, 5, 2) == datetime.date(2026, 5, 1)"}, {edit: billing/terms.py}, "The code used date.today(), which is UTC on the runner, while the tenant is in Europe/Berlin. It now uses the tenant's zone, and the test freezes time."]
        - ["Don't mock the database in tests, use the real Postgres from docker compose.", "Understood."]
      - - ["Start on credit notes. They must reference the original invoice and can be partial.", {edit: billing/credit_notes.py}, "The model and the service are in. Credit notes have their own number range with the prefix GS."]
        - ["I have to go, where are we?", "Still to do: the PDF template for credit notes, and refunds through Stripe for those that were already paid."]
    questions:
      - ["how do I run the tests?", "uv run pytest -x -n 4"]
      - ["UniqueViolation invoice_no_key", "invoice_no_key"]
      - ["Could we switch invoice numbering to a Postgres sequence?", "gapless"]
      - ["I need to change billing/numbering.py, anything I should know?", "numbering.py"]
      - ["add a discount amount field to invoice lines - should it be a float or a decimal?", "integer cents"]
      - ["How is VAT rounded?", "half-up"]
      - ["what stops a duplicate Stripe event from being handled again", "processed_events"]
      - ["I want to test webhooks on my laptop", "Stripe CLI listener"]
      - ["deploy this to staging", "fly.staging.toml"]
      - ["It's the 31st, can we ship to production today?", "last two days of the month"]
      - ["why was the customer list slow?", "N+1"]
      - ["my migration fails with CREATE INDEX CONCURRENTLY cannot run inside a transaction block", "atomic = False"]
      - ["Let's add a Celery task for the nightly export", "Procrastinate"]
      - ["When are payment reminders sent?", "7, 14 and 30"]
      - ["Czech characters are missing in the PDF", "fonts-noto-core"]
      - ["who has to sign off on template changes?", "Marta"]
      - ["test_due_dates is flaky", "Europe/Berlin"]
      - ["can I mock the db for this unit test", "Don't mock the database"]
      - ["What's left to do on credit notes?", "refunds through Stripe"]
      - ["pytest startup got slow again, what was it last time?", "weasyprint"]
  trailmap:
    agent: claude-code
    conversations:
      - - ["This is our hiking app, React Native with Expo. Use pnpm here, npm breaks the workspace links. Tests are `pnpm vitest run`.", {run: "pnpm install"}, {run: "pnpm vitest run"}, "Installed, and the 112 tests pass."]
        - ["From now on write commit messages in Conventional Commits style.", "Will do."]
      - - ["We're moving offline storage from AsyncStorage to SQLite, since AsyncStorage hits its 6 MB cap on Android with long tracks.", {edit: src/storage/db.ts}, {edit: src/storage/migrateLegacy.ts}, "Tracks now live in expo-sqlite. On first launch the old keys are copied over and then deleted."]
        - ["it crashes on my Pixel", {run: "adb logcat -d *:E", error: "SQLiteDatabaseLockedException: database is locked (code 5 SQLITE_BUSY)"}, {edit: src/storage/db.ts}, "The background task opened a second connection. I turned on WAL mode and share one connection."]
      - - ["Users say recording drains the battery in four hours", {edit: src/tracking/locationTask.ts}, "We asked for a GPS fix every second at the highest accuracy. It now uses a 15 metre distance filter and batches updates, which lasted eleven hours on the test phone."]
        - ["elevation gain also looks way too high", {edit: src/tracking/elevation.ts}, "GPS altitude noise was being summed. I apply a median filter of five samples and ignore climbs under three metres."]
      - - ["Mapbox wants 900 dollars a month at our usage. Options?", "MapLibre is an open fork with nearly the same API, and we could serve Protomaps tiles from our own R2 bucket for a few dollars."]
        - ["OK we'll go with MapLibre.", {run: "pnpm add @maplibre/maplibre-react-native"}, {edit: src/map/MapView.tsx}, "Switched. Offline packs are limited to zoom 14 so that a region stays under 200 MB."]
      - - ["the iOS build is broken since the Xcode update", {run: "pnpm expo run:ios", error: "error: Sandbox: rsync.samba(4821) deny(1) file-write-create /Users/dev/Library/Developer/Xcode/DerivedData"}, {edit: plugins/withScriptSandboxOff.js}, "New Xcode sandboxes build scripts. A config plugin sets ENABLE_USER_SCRIPT_SANDBOXING to NO, so it survives prebuild."]
        - ["Never edit the ios or android folders by hand, they are generated.", "Understood."]
      - - ["Apple rejected 2.3, guideline 5.1.1", {edit: app.config.ts}, "The reviewer found the background location purpose string too vague. It now says that location is used to record your hike while the screen is off."]
        - ["resubmit it", {run: "eas build --profile production --platform ios --auto-submit"}, "Submitted as build 87. Releases always go through EAS with the production profile."]
      - - ["Importing a GPX from Garmin shows an empty route", {run: "pnpm vitest run gpx", error: "TypeError: Cannot read properties of undefined (reading 'trkseg')"}, {edit: src/import/parseGpx.ts}, "Garmin courses use rte and rtept elements where recordings use trk. The parser accepts both now."]
        - ["great", "Anything else?"]
      - - ["Redux feels heavy for this. I'd rather use Zustand for UI state and TanStack Query for anything from the server.", {edit: src/state/useTripStore.ts}, "I moved the trip slice over and removed the Redux dependencies."]
        - ["the trail list stutters when scrolling", {edit: src/screens/TrailList.tsx}, "I replaced FlatList with FlashList and cached the thumbnails. It holds 60 fps on the old Moto G."]
      - - ["Add German and Italian. Translations come from Lokalise, Henrik manages them, so don't edit the locale JSON directly.", {run: "pnpm i18n:pull"}, {edit: src/i18n/index.ts}, "Both languages load, with English as the fallback."]
        - ["Crash reports must not contain coordinates, that's a promise in our privacy policy.", {edit: src/monitoring/sentry.ts}, "A beforeSend hook strips latitude and longitude from Sentry breadcrumbs."]
      - - ["Let's do live sharing of your position with a friend.", {edit: src/sharing/liveLink.ts}, "A share link carries a random token and expires after 24 hours. Positions are posted once a minute when there is signal."]
        - ["stop here for today", "The sender works. Next is the web page that the friend opens, and revoking a link early."]
    questions:
      - ["how do I run the tests?", "pnpm vitest run"]
      - ["npm install date-fns for me", "npm breaks the workspace"]
      - ["what format should the commit message have", "Conventional Commits"]
      - ["Why did we stop using AsyncStorage?", "6 MB cap"]
      - ["SQLITE_BUSY", "SQLITE_BUSY"]
      - ["Can we poll GPS more often? what would that do to battery life", "15 metre"]
      - ["how do we smooth altitude?", "median filter"]
      - ["Which map library do we use and why?", "MapLibre"]
      - ["What's the max zoom for downloaded regions?", "zoom 14"]
      - ["Getting Sandbox: rsync.samba deny file-write-create when building", "ENABLE_USER_SCRIPT_SANDBOXING"]
      - ["just patch the Podfile in the ios folder", "Never edit the ios"]
      - ["why did App Store review turn us down?", "purpose string"]
      - ["how do I make a release build", "EAS"]
      - ["what happened in parseGpx.ts", "parseGpx.ts"]
      - ["Add a Redux slice for the user's settings", "Zustand"]
      - ["the photo list is janky when I scroll", "FlashList"]
      - ["fix the typo in the German translation", "Lokalise"]
      - ["attach the user's current position to Sentry errors", "coordinates"]
      - ["How long is a live share link valid?", "24 hours"]
      - ["what's next for live sharing?", "revoking a link"]
  sensord:
    agent: codex
    conversations:
      - - ["sensord is the Rust daemon on our greenhouse gateways. Run the tests with `cargo nextest run --features sim`, without sim they need real hardware.", {run: "cargo nextest run --features sim"}, "All 64 tests pass against the simulator."]
        - ["Never use unwrap outside tests. Use thiserror in the library and anyhow in the binary.", "Understood."]
      - - ["build it for the gateway", {run: "cargo build --target armv7-unknown-linux-gnueabihf", error: "error: failed to run custom build command for `openssl-sys v0.9.102`"}, {edit: Cargo.toml}, "I replaced OpenSSL with rustls, and cross-compile with cargo zigbuild for armv7 musl, which gives one static binary."]
        - ["how big is it?", "3.1 MB stripped. The firmware partition leaves us 8 MB at most."]
      - - ["We lose readings whenever the LTE link drops", {edit: src/spool.rs}, "Readings are now spooled to an append-only file and replayed on reconnect. The spool holds 72 hours, then drops the oldest."]
        - ["careful, the SD cards wore out last year from constant writes", {edit: src/spool.rs}, "I batch the writes and fsync only every five minutes to spare the flash."]
      - - ["The soil probes time out randomly on the RS-485 bus", {run: "cargo run --bin probe-scan", error: "Error: Modbus(CrcMismatch { expected: 0x3A7F, got: 0x00FF })"}, {edit: src/bus/modbus.rs}, "We released the driver-enable pin before the last byte had left. Waiting for tcdrain fixed the corrupt frames."]
        - ["what baud are they on", "The probes run at 9600 baud with even parity, and are polled every 30 seconds."]
      - - ["We've settled on CBOR for payloads instead of JSON, because the SIM plan is capped at 50 MB a month.", {edit: src/wire.rs}, "Done with ciborium. A batch shrank from 2.4 kB to 610 bytes."]
        - ["and publish with QoS 1, the backend deduplicates", {edit: src/uplink.rs}, "MQTT publishes use QoS 1 with a sequence number for each device."]
      - - ["memory grows about 2MB a day on gateway 12", {run: "heaptrack target/release/sensord"}, {edit: src/uplink.rs}, "Each reconnect spawned a new keepalive task and never aborted the old one. The handle is aborted on drop now."]
        - ["thanks!", "Glad it helped."]
      - - ["some readings are dated 1970", {edit: src/clock.rs}, "The boards have no real-time clock, so the time is wrong until NTP syncs. Readings now carry monotonic time and are restamped after the first sync."]
        - ["Keep the minimum Rust version at 1.75, that's what our Yocto layer ships.", {edit: rust-toolchain.toml}, "Pinned."]
      - - ["How should updates reach the gateways?", "Use RAUC with A/B slots, so that a failed boot falls back to the old image."]
        - ["Fine. Roll out to the Almería site first and wait two days before the rest of the fleet.", {edit: docs/rollout.md}, "I wrote that down as the canary rule."]
      - - ["service keeps restarting on the new image", {run: "journalctl -u sensord -n 20", error: "sensord.service: Watchdog timeout (limit 30s)!\nsensord.service: Killing process 412 (sensord) with signal SIGABRT."}, {edit: src/main.rs}, "A blocking serial read starved the tokio runtime, so the watchdog was never pinged. The read runs in spawn_blocking now."]
        - ["Priya has the signing key for firmware bundles, ask her when we need a release signed.", "Okay."]
      - - ["Add support for the SCD41 CO2 sensor over I2C", {edit: src/drivers/scd41.rs}, "It reads CO2, temperature and humidity. I turned off automatic self-calibration, since a greenhouse never sees fresh-air levels."]
        - ["what remains?", "Altitude compensation and a simulator model for the sensor are still missing."]
    questions:
      - ["how do I run the tests?", "cargo nextest run --features sim"]
      - ["what's our convention for error handling?", "thiserror"]
      - ["failed to run custom build command for openssl-sys", "rustls"]
      - ["How do I cross compile for the ARM boards?", "zigbuild"]
      - ["is there a limit on binary size?", "8 MB"]
      - ["How long can a gateway be offline without losing data?", "72 hours"]
      - ["make the spool fsync after every reading", "five minutes"]
      - ["CrcMismatch", "CrcMismatch"]
      - ["serial settings for the soil probes?", "9600"]
      - ["Let's send JSON to the backend, it's easier to debug", "CBOR"]
      - ["which MQTT QoS level do we use", "QoS 1"]
      - ["We have a memory leak again", "keepalive task"]
      - ["timestamps are wrong right after boot", "real-time clock"]
      - ["can I bump the Rust toolchain to 1.82?", "1.75"]
      - ["what happens if an OTA update doesn't boot?", "A/B slots"]
      - ["push the new firmware to the whole fleet", "Almería"]
      - ["Watchdog timeout SIGABRT in the journal", "spawn_blocking"]
      - ["who can sign the bundle?", "Priya"]
      - ["src/drivers/scd41.rs", "scd41.rs"]
      - ["why is auto calibration disabled on the CO2 sensor", "fresh-air"]
# Each is put to all three projects. The later ones are about programming, which is harder.
unrelated:
  - "What's the capital of Australia?"
  - "write a haiku about autumn"
  - "thanks, that's all"
  - "continue"
  - "yes"
  - "Give me a recipe for banana bread"
  - "What is 17 times 23?"
  - "Who won the 2018 World Cup?"
  - "Draft a birthday message for my aunt"
  - "how far away is the moon"
  - "Recommend a science fiction novel"
  - "good morning!"
  - "My knee hurts after running, what stretches should I do?"
  - "Summarise the plot of Hamlet in three sentences."
  - "tell me a joke"
  - "Explain how quicksort works"
  - "What is the difference between TCP and UDP?"
  - "Write a regex that matches a hex colour"
  - "rename the variable tmp to result in this function"
  - "how do I exit vim"
  - "What does git rebase --onto do?"
  - "Write a bash one-liner to count lines in all the text files"
  - "explain monads like I'm five"
  - "How do I centre a div?"
  - "Add a docstring to the function I just selected"
  - "What is the time complexity of a binary heap insert?"
  - "Implement a trie in Go with insert and prefix search"
  - "Which open source licence is more permissive, MIT or Apache?"
  - "sort these imports alphabetically"
  - "What's a Kubernetes ingress controller?"
