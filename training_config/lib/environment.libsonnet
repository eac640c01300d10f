// The CER_* environment variables. The plugin supplies the native functions.
local setting = std.native('cer_setting');
local devices = std.native('cer_devices')();

{
  backbone(default):: setting('CER_BACKBONE', default),
  corpus: setting('CER_CORPUS', 'cer'),
  init_archive: setting('CER_INIT', null),
  teacher: setting('CER_TEACHER', 'base'),
  profile: setting('CER_PROFILE', 'small'),
  precision: setting('CER_PRECISION', 'fp32'),
  vectors_file: std.native('cer_vectors_file')(),
  vector_width: if self.vectors_file == null then 300 else std.native('cer_vector_width')(self.vectors_file),

  // Null without CER_DATA.
  data_file(corpus, split):: std.native('cer_data_file')(corpus, split),
  sample_file(name):: std.native('cer_beside')(std.thisFile, '../sample/' + name),

  // What every config's trainer starts from.
  trainer: {
    type: 'cer',
    precision: $.precision,
    validation_metric: '+accuracy',
    checkpointer: { save_every_num_batches: 1000, keep_most_recent_by_count: 1 },
    run_confidence_checks: false,
  },

  // To add to a whole config. Without CER_DEVICES, the trainer takes the first GPU if there is one.
  devices:
    if std.length(devices) > 1 then { distributed: { cuda_devices: devices } }
    else if std.length(devices) == 1 then { trainer+: { cuda_device: devices[0] } }
    else {},
}
