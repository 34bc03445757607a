# Like agent_projects.yaml, with longer replies. Written before any tuning, and never tuned on.
projects:
  shelfwise:
    agent: claude-code
    conversations:
      - - ["New repo: a search service for a library consortium, in Go. Get the linter and the tests going.", {edit: .golangci.yml}, {run: "make check"}, "Everything is wired up:\n\n- `make check` runs golangci-lint and then `go test -race ./...`\n- integration tests sit behind the build tag `integration` and start Meilisearch with testcontainers\n- CI caches the module download\n\nThe first run found two unchecked errors in the config loader, which I fixed."]
        - ["Good. Please never add a dependency without asking me first.", "Understood."]
      - - ["Searching for Dostoevsky doesn't find records catalogued as Dostoyevsky or Достоевский", {edit: internal/index/authors.go}, "Typo tolerance covers one edit, which isn't enough across scripts. At index time I now look each author up in the VIAF authority file and store every variant spelling in a hidden field. The index grew by about 11%, and all three spellings return the same 214 records."]
      - - ["the nightly MARC import died", {run: "go run ./cmd/import --file harvest.mrc", error: "panic: runtime error: slice bounds out of range [:24] with capacity 17\ngoroutine 1 [running]:\nshelfwise/internal/marc.readLeader(...)"}, {edit: internal/marc/reader.go}, "One branch sends files that end with a truncated record. The reader now checks the length of the leader, writes bad records to a quarantine folder and carries on.\n\nIt still aborts if more than 2% of a file is bad, since that suggests a wrong encoding rather than one damaged record."]
        - ["which branch is it?", "Eastbrook. Their ILS closes the connection early on exports above 50,000 records."]
      - - ["We picked keyset pagination over offsets for the public API, deep pages were timing out.", {edit: internal/api/cursor.go}, "The cursor is an opaque base64 token of the sort key and the record id, signed so that clients can't forge one. Page size defaults to 20 and is capped at 100."]
        - ["rate limit it too", {edit: internal/api/limit.go}, "Each API key gets a token bucket of 60 requests a minute. The kiosks are exempt by IP range."]
      - - ["Legal says we can't keep what patrons searched for together with who they are.", {edit: internal/telemetry/log.go}, "Query logs no longer carry the patron id or the IP address, and they are deleted after 14 days. The trace exporter had the query in a span attribute as well, so I removed that."]
        - ["thx", "No problem."]
      - - ["availability is wrong, it shows on shelf for books that were just lent", {run: "go test ./internal/holdings/...", error: "--- FAIL: TestAvailabilityFresh (0.31s)\n    holdings_test.go:88: got AVAILABLE, want ON_LOAN"}, {edit: internal/holdings/cache.go}, "Holdings were cached for an hour. I cut that to 90 seconds and evict an item when a checkout event arrives over SIP2.\n\nNot done yet: holds placed through the mobile app send no event, so those can still be stale."]
    questions:
      - ["what command runs lint plus tests?", "make check"]
      - ["how do I get the integration tests to run", "build tag"]
      - ["pull in zerolog for logging", "never add a dependency"]
      - ["How do we match different spellings of an author's name?", "VIAF"]
      - ["slice bounds out of range in readLeader", "slice bounds"]
      - ["what happens to corrupt MARC records?", "quarantine"]
      - ["Which library keeps sending cut-off exports?", "Eastbrook"]
      - ["add an offset parameter to the search endpoint", "keyset"]
      - ["a partner is getting 429s, what's the limit?", "60 requests"]
      - ["Can we log the patron id with each query for analytics?", "patron id"]
      - ["internal/holdings/cache.go", "cache.go"]
      - ["why might a book still show as available when it's reserved", "mobile app"]
  churnlab:
    agent: codex
    conversations:
      - - ["This repo trains our subscription churn model. Always split by time, never randomly, or we leak the future.", {edit: churn/split.py}, "`split.py` now trains on everything before a cutoff and validates on the following eight weeks, with a gap of 30 days so that no label window overlaps. Validation AUC fell from 0.93 to 0.81, which is the honest number."]
      - - ["training gets killed on the shared box", {run: "python -m churn.train", error: "numpy.core._exceptions._ArrayMemoryError: Unable to allocate 41.3 GiB for an array with shape (5544012, 1000)"}, {edit: churn/features.py}, "The one-hot encoding of postcodes was dense. I pass it to LightGBM as a native categorical instead, and load the events lazily with Polars. Peak usage is 6 GB now."]
        - ["cool", "Anything else?"]
      - - ["Marketing can only call 500 customers a week, so AUC isn't really what matters", "Then the metric should be precision among the top 500 each week. I added it to the report and made it the objective of the hyperparameter search. The current model gets 0.34, against 0.09 for the old rule of thumb."]
        - ["right, that's our north star from here on", "Noted."]
      - - ["where should the datasets live? they're too big for git", {run: "dvc remote add -d store gs://acme-churn-data"}, "They are tracked with DVC in the bucket acme-churn-data. After cloning, run `dvc pull`. Notebooks get their outputs stripped by a pre-commit hook, so that no customer rows end up in history."]
      - - ["days_since_cancel_page is by far the top feature, suspicious?", {edit: churn/features.py}, "Yes. It was computed at export time and not as of the snapshot date, so it saw visits after the prediction. I removed it and added a test that each feature only reads events from before the snapshot."]
        - ["also we are not allowed to use age or gender, Tomasz from compliance was clear about that", {edit: churn/schema.py}, "Both are on a deny list that the pipeline checks."]
      - - ["schedule the scoring", {edit: dags/score_weekly.py}, {run: "airflow dags test score_weekly", error: "google.api_core.exceptions.Forbidden: 403 Access Denied: Table crm.call_list: Permission bigquery.tables.updateData denied"}, "The DAG runs on Mondays at 05:00 UTC and writes to crm.call_list. It can't finish until the platform team grants the service account the data editor role; I opened ticket PLAT-2291 for that."]
    questions:
      - ["use train_test_split with shuffle for the new experiment", "split by time"]
      - ["why did AUC drop so much?", "0.81"]
      - ["ArrayMemoryError Unable to allocate", "ArrayMemoryError"]
      - ["how are postcodes encoded", "native categorical"]
      - ["Which metric should I optimise?", "top 500"]
      - ["I just cloned this, how do I get the data?", "dvc pull"]
      - ["why are my notebook outputs gone after committing", "pre-commit"]
      - ["put days_since_cancel_page back in", "snapshot"]
      - ["would customer age help as a feature?", "age or gender"]
      - ["When does scoring run?", "Mondays"]
      - ["403 Access Denied on crm.call_list", "PLAT-2291"]
      - ["what changed in dags/score_weekly.py", "score_weekly.py"]
unrelated:
  - "How many ounces are in a cup?"
  - "Plan a weekend in Vienna for me"
  - "ok go ahead"
  - "Why is the sky blue?"
  - "Write a limerick about a cat"
  - "translate 'good luck' into Japanese"
  - "What should I cook tonight? I have eggs and spinach."
  - "who painted the Night Watch"
  - "I need a polite email declining a wedding invitation"
  - "perfect, thank you"
  - "What is a closure in JavaScript?"
  - "Show me how to reverse a linked list"
  - "what's the difference between a process and a thread"
  - "convert this callback to async/await"
  - "How do I undo my last git commit?"
  - "Explain the CAP theorem"
  - "write fizzbuzz in Haskell"
  - "what does chmod 755 mean"
  - "make this function shorter"
  - "How does public key cryptography work?"
