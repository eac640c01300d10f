"""Import this before ONNX Runtime, OpenVINO or NNCF, which otherwise send usage reports."""

import os

os.environ.update(
    ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1", HF_HUB_DISABLE_TELEMETRY="1"
)
