package tabledef

// The options of Paimon 2.1 and its Flink connector, by the type of their values.

const booleanOptions = `
	add-column-before-partition aggregation.remove-record-on-delete alter-column-null-to-not-null.disabled
	async-file-write auto-create blob-as-descriptor blob-compaction.enabled blob-view.resolve.enabled
	blob-write-null-on-fetch-failure blob-write-null-on-missing-file blob.split-by-file-size bucket-append-ordered
	chain-table.enabled chain-table.split.key-range-enabled chain-table.streaming.merge-snapshot
	changelog-producer.ignore-delete changelog-producer.ignore-update-before changelog-producer.lookup-wait
	changelog-producer.row-deduplicate changelog.precommit-compact clustering.incremental
	clustering.incremental.optimize-write commit.discard-duplicate-files commit.force-compact commit.force-create-snapshot
	commit.strict-mode.enabled compaction.force-rewrite-all-files compaction.force-up-level-0
	compaction.skip-expired-partitions consumer.changelog-only consumer.ignore-progress
	data-evolution.compaction.rewrite-row-ids data-evolution.compaction.split-large-files data-evolution.enabled
	data-evolution.merge-into.file-pruning data-evolution.merge-into.source-persist data-evolution.nested-field.enabled
	data-evolution.row-sidecar.enabled data-evolution.write-cols-optimization.enabled data-file.thin-mode
	deduplicate.ignore-delete delete.force-produce-changelog deletion-vectors.bitmap64 deletion-vectors.enabled
	deletion-vectors.merge-on-read deletion-vectors.modifiable disable-explicit-type-casting dynamic-partition-overwrite
	end-input.check-partition-expire file-index.read.enabled file.suffix.include.compression
	filesystem.job-level-settings.enabled first-row.ignore-delete force-lookup format-table.partition-path-only-value
	global-index.enabled global-index.filter.refine-from-data global-index.query-in-reader.enabled ignore-delete
	ignore-update-before incremental-between-tag-to-snapshot index-file-in-data-file-dir key-value.sequence_number.enabled
	log.scan.remove-normalize lookup-wait lookup.async lookup.blob-as-descriptor lookup.cache.bloom.filter.enabled
	lookup.dynamic-partition.refresh.async lookup.refresh.async lookup.remote-file.enabled manifest-sort.enabled
	manifest.delete-file-drop-stats manifest.merge-optimize.enabled manifest.merge.skip-on-write-only
	manifest.sidecar.enabled metadata.iceberg.delete-after-commit.enabled metadata.iceberg.glue.skip-archive
	metadata.iceberg.hive-skip-update-stats metadata.iceberg.manifest-legacy-version metadata.stats-dense-store
	metastore.partitioned-table overwrite-upgrade partial-update.ignore-delete partial-update.remove-record-on-delete
	partition.end-input-to-done partition.legacy-name partition.mark-done.recover-from-state
	partition.timestamp-format.strict pk-clustering-override postpone.batch-write-fixed-bucket postpone.merge-on-read
	precommit-compact primary-key.nullable query-auth.enabled read.shuffle-bucket-with-partition row-tracking.enabled
	row-tracking.partition-group-on-commit scan.bounded scan.dedicated-split-generation
	scan.fallback-branch.read-fail-fast scan.ignore-corrupt-files scan.ignore-lost-files scan.infer-parallelism
	scan.plan-sort-partition scan.remove-normalize sequence.snapshot-ordering sink.clustering.sort-in-cluster
	sink.committer-operator-chaining sink.coordinator-commit.enabled sink.key-only-deletes.enabled sink.savepoint.auto-tag
	sink.use-managed-memory-allocator sink.writer-coordinator.cache-soft-values sink.writer-coordinator.enabled
	sink.writer-coordinator.prefetch-manifests snapshot.clean-empty-directories snapshot.expire.clean-empty-directories
	snapshot.ignore-empty-commit source.checkpoint-align.enabled streaming-read-append-overwrite streaming-read-overwrite
	streaming-read.shuffle-bucket-with-partition table-read.sequence-number.enabled tag.automatic-completion
	tag.create-success-file tag.time-expire-enabled unaware-bucket.no-shuffle variant.inferShreddingSchema
	vector-search.distribute.enabled visibility-callback.enabled write-buffer-for-append write-buffer-spillable write-only
	write.compaction-skip`

const intOptions = `
	bucket changelog.num-retained.max changelog.num-retained.min changelog.precommit-compact.thread-num
	clustering.history-partition.limit commit.max-retries compaction.file-num-limit
	compaction.max-size-amplification-percent compaction.min.file-num compaction.offpeak-ratio compaction.offpeak.end.hour
	compaction.offpeak.start.hour compaction.size-ratio cross-partition-upsert.bootstrap-parallelism
	delete-file.thread-num dynamic-bucket.assigner-parallelism dynamic-bucket.initial-buckets dynamic-bucket.max-buckets
	file-operation.thread-num file.compression.zstd-level format-table.commit.cleanup-thread-num
	format-table.commit.publish-thread-num format-table.scan.list-parallelism full-compaction.delta-commits
	global-index.build.max-parallelism global-index.build.max-shard global-index.thread-num
	local-sort.max-num-file-handles lookup-compact.max-interval lookup.async-thread-number lookup.bootstrap-parallelism
	lookup.merge-records-threshold lookup.refresh.async.pending-snapshot-count lookup.refresh.full-load-threshold
	lookup.remote-file.level-threshold manifest.merge-min-count metadata.iceberg.compaction.max.file-num
	metadata.iceberg.compaction.min.file-num metadata.iceberg.format-version metadata.iceberg.previous-versions-max
	metadata.iceberg.unknown-host-retry.max-retries metadata.stats-keep-first-n-columns num-levels
	num-sorted-run.compaction-trigger num-sorted-run.stop-trigger orc.write.batch-size partition.expiration-batch-size
	partition.expiration-max-num postpone.batch-write-fixed-bucket.max-parallelism
	postpone.batch-write-fixed-bucket.rescale-load-factor postpone.default-bucket-num read.batch-size scan.bucket
	scan.infer-parallelism.max scan.manifest.parallelism scan.max-snapshot.count scan.max-splits-per-task scan.parallelism
	scan.split-enumerator.batch-size sink.clustering.sample-factor sink.parallelism snapshot.expire.limit
	snapshot.num-retained.max snapshot.num-retained.min sort-compaction.local-sample.magnification sort-spill-threshold
	spill-compression.zstd-level tag.num-retained-max unaware-bucket.compaction.parallelism
	variant.shredding.adaptive.maxInferBufferRow variant.shredding.maxInferBufferRow variant.shredding.maxSchemaDepth
	variant.shredding.maxSchemaWidth vector-search.lateral-join.batch-size write-max-writers-to-spill write.batch-size
	zorder.var-length-contribution`

const longOptions = `
	commit.last-safe-snapshot commit.strict-mode.last-safe-snapshot data-evolution.reassign.skip-contiguous-row-count
	data-evolution.row-sidecar.max-selected-rows dynamic-bucket.target-row-num end-input.watermark
	global-index.row-count-per-shard log.scan.timestamp-millis lookup.cache-rows
	metadata.iceberg.unknown-host-retry.initial-delay-ms postpone.target-row-num-per-bucket scan.bounded.watermark
	scan.creation-time-millis scan.file-creation-time-millis scan.snapshot-id scan.timestamp-millis scan.watermark
	target-file-row-num`

const floatOptions = `
	compaction.delete-ratio-threshold compaction.small-file-ratio data-evolution.compaction.large-file-ratio
	data-evolution.row-sidecar.max-selection-ratio lookup.cache.bloom.filter.fpp lookup.cache.high-priority-pool-ratio
	lookup.hash-load-factor sink.committer-cpu sink.writer-cpu variant.shredding.adaptive.retentionRatio
	variant.shredding.minFieldCardinalityRatio`

const durationOptions = `
	changelog-producer.compaction-interval changelog.time-retained clustering.history-partition.idle-to-full-sort
	commit.max-retry-wait commit.min-retry-wait commit.timeout compaction.optimization-interval consumer.expiration-time
	continuous.discovery-interval cross-partition-upsert.index-ttl lookup.cache-file-retention
	lookup.continuous.discovery-interval lookup.dynamic-partition.refresh-interval partition.expiration-check-interval
	partition.expiration-time partition.idle-time-to-done partition.idle-time-to-report-statistic partition.time-interval
	record-level.expire-time scan.plan-auto-tag-for-read.time-retained scan.watermark.alignment.max-drift
	scan.watermark.alignment.update-interval scan.watermark.idle-timeout sink.writer-coordinator.cache-expire-after-access
	snapshot.time-retained snapshot.watermark-idle-timeout source.checkpoint-align.timeout streaming.read.snapshot.delay
	tag.creation-delay tag.creation-period-duration tag.default-time-retained visibility-callback.check-interval
	visibility-callback.timeout`

const sizeOptions = `
	blob.copy-buffer-size blob.target-file-size cache-page-size changelog.precommit-compact.buffer-size
	compaction.incremental-size-threshold compaction.total-size-threshold data-evolution.row-id-conflict-rewrite.max-size
	deletion-vector.index-file.target-size file-index.in-manifest-threshold file-reader-async-threshold file.block-size
	local-kv-db.block-size local-merge-buffer-size lookup.cache-max-disk-size lookup.cache-max-memory-size
	lookup.merge-buffer-size manifest-sort.max-rewrite-size manifest.full-compaction-threshold-size
	manifest.target-file-size page-size postpone.target-size-per-bucket sink.committer-memory
	sink.cross-partition.managed-memory sink.managed.writer-buffer-memory sink.writer-coordinator.cache-memory
	sink.writer-coordinator.page-size sink.writer-memory sort-spill-buffer-size source.split.open-file-cost
	source.split.target-size target-file-size vector.target-file-size write-buffer-size write-buffer-spill.max-disk-size
	write.batch-memory`

const levelOptions = `
	file.compression.per.level file.format.per.level metadata.stats-mode.per.level`

const textOptions = `
	blob-descriptor-field blob-descriptor.source-table blob-field blob-view-field blob.stored-descriptor-fields branch
	bucket-key chain-table.chain-partition-keys changelog-file.compression changelog-file.format changelog-file.prefix
	changelog-file.stats-mode changelog-producer.row-deduplicate-ignore-fields clustering.columns clustering.strategy
	commit.callbacks commit.custom-listeners commit.user-prefix consumer-id data-file.external-paths
	data-file.external-paths.specific-fs data-file.external-paths.weights data-file.path-directory data-file.prefix
	fields.default-aggregate-function file.compression file.format format-table.commit-hive-sync-url
	format-table.file.compression global-index.external-path incremental-between incremental-between-timestamp
	incremental-to-auto-tag lookup.cache-spill-compression lookup.dynamic-partition lookup.refresh.time-periods-blacklist
	manifest-sort.partition-field manifest.compression materialized-table.definition-query
	materialized-table.interval-freshness materialized-table.refresh-handler-bytes
	materialized-table.refresh-handler-description metadata.iceberg.database metadata.iceberg.hadoop-conf-dir
	metadata.iceberg.hive-client-class metadata.iceberg.hive-conf-dir metadata.iceberg.manifest-compression
	metadata.iceberg.table metadata.iceberg.uri metadata.stats-mode metastore.tag-to-partition parquet.enable.dictionary
	parquet.variant.shreddingSchema partial-update.remove-record-on-sequence-group partition partition.default-name
	partition.expiration-strategy partition.mark-done-action partition.mark-done-action.custom.class
	partition.mark-done-action.http.params partition.mark-done-action.http.url partition.timestamp-formatter
	partition.timestamp-pattern path pk-bitmap.index.columns pk-btree.index.columns pk-fm.index.columns
	pk-full-text.index.columns pk-multivalue.index.columns pk-vector.index.columns primary-key record-level.time-field
	rowkind.field scan.fallback-branch scan.fallback-delta-branch scan.fallback-snapshot-branch scan.partitions
	scan.primary-branch scan.tag-name scan.timestamp scan.version scan.watermark.alignment.group sequence.field
	sink.clustering.by-columns sink.clustering.strategy sink.operator-uid.suffix sink.process-time-zone
	sink.watermark-time-zone sink.writer-refresh-detectors source.operator-uid.suffix spill-compression
	tag.batch.customized-name tag.callbacks variant.shreddingSchema vector-field vector.file.format video-frame-field`

// choiceOptions has a line for each option, with its values.
const choiceOptions = `
	batch-scan-mode none compact
	bucket-function.type default mod hive
	changelog-producer none input full-compaction lookup
	clustering.incremental.mode global-sort local-sort
	compaction.bucket-distribution-strategy linear size-aware-batch
	consumer.mode exactly-once at-least-once
	continuous-compaction.initial-scan-mode earliest latest
	data-file.external-paths.strategy none specific-fs round-robin entropy-inject weight-robin
	format-table.implementation paimon engine
	full-text-index.search-mode fast full detail
	global-index.column-update-action throw_error drop_partition_index ignore
	global-index.search-mode fast full detail
	incremental-between-scan-mode auto delta changelog diff
	log.scan default latest-full full latest latest-delta compacted-full from-timestamp from-creation-timestamp from-file-creation-time from-snapshot from-snapshot-full incremental
	lookup-compact radical gentle
	lookup.cache auto full memory
	materialized-table.interval-freshness.time-unit second minute hour day
	materialized-table.logical-refresh-mode continuous full automatic
	materialized-table.refresh-mode continuous full automatic
	materialized-table.refresh-status initializing activated suspended
	merge-engine deduplicate partial-update aggregation first-row
	metadata.iceberg.storage disabled table-location hadoop-catalog hive-catalog rest-catalog
	metadata.iceberg.storage-location table-location catalog-location
	metastore.tag-to-partition.preview none process-time watermark batch
	partition.mark-done-action.mode process-time watermark
	partition.sink-strategy none hash partition_dynamic
	scalar-index.search-mode fast full detail
	scan.mode default latest-full full latest latest-delta compacted-full from-timestamp from-creation-timestamp from-file-creation-time from-snapshot from-snapshot-full incremental
	scan.split-enumerator.mode fair preemptive
	scan.split-enumerator.weight-mode row-count file-size
	scan.watermark.emit.strategy on-periodic on-event
	sequence.field.sort-order ascending descending
	snapshot.expire.execution-mode sync async
	sort-compaction.range-strategy size quantity
	sort-engine min-heap loser-tree
	stream-scan-mode none compact-bucket-table file-monitor
	tag.automatic-creation none process-time watermark batch
	tag.creation-period daily hourly two-hours
	tag.period-formatter with_dashes without_dashes without_dashes_and_spaces
	type table format-table materialized-table object-table lance-table iceberg-table
	variant.shredding.inferenceMode per-file adaptive
	vector-index.search-mode fast full detail
	write.sequence-number-init-mode scan snapshot`

// immutableOptions are fixed once a table has a snapshot.
const immutableOptions = `
	aggregation.remove-record-on-delete blob-descriptor-field blob-field blob-view-field bucket-function.type bucket-key
	data-evolution.enabled data-file.path-directory dynamic-bucket.initial-buckets force-lookup
	index-file-in-data-file-dir merge-engine partial-update.remove-record-on-delete
	partial-update.remove-record-on-sequence-group partition pk-clustering-override primary-key primary-key.nullable
	row-tracking.enabled rowkind.field sequence.snapshot-ordering type video-frame-field`
