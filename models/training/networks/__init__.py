"""Keelwatch's own networks, and every architecture by the name that `train --model` and the cards use."""

from collections.abc import Mapping

from keelwatch.models.training.network import Network
from keelwatch.models.training.networks import residual, sea, self_tuning, spectrum, two_scale
from keelwatch.models.training.papers import rnn_comparison, system_identification, wave_direction
from keelwatch.models.training.papers.capsizing_moment import networks as capsizing_moment

FORECASTING: Mapping[str, type[Network]] = {
    "rnn": rnn_comparison.Rnn,
    "lstm": rnn_comparison.Lstm,
    "gru": rnn_comparison.Gru,
    "bilstm": rnn_comparison.BiLstm,
    "cnn": system_identification.Cnn,
    "lstm-acceleration": system_identification.LstmAcceleration,
    "lstm-attention": system_identification.LstmAttention,
    "cnn-lstm": system_identification.CnnLstm,
    "cnn-bilstm": system_identification.CnnBiLstm,
    "cnn-bilstm-attention": system_identification.CnnBiLstmAttention,
    "residual": residual.Residual,
    "self-tuning": self_tuning.SelfTuning,
    "two-scale": two_scale.TwoScale,
    "c-bl-r": capsizing_moment.Cblr,
    "bl-r": capsizing_moment.Blr,
    "c-bl": capsizing_moment.Cbl,
    "c-lstm": capsizing_moment.CLstm,
    "feature-cnn": capsizing_moment.FeatureCnn,
    "feature-bilstm": capsizing_moment.FeatureBiLstm,
    "feature-lstm": capsizing_moment.FeatureLstm,
    "forest": capsizing_moment.ForestAlone,
}
SEA_STATE: Mapping[str, type[Network]] = {"buoy": sea.Buoy, "mlp": wave_direction.SectorPerceptron}
NETWORKS: Mapping[str, type[Network]] = {**FORECASTING, **SEA_STATE, "spectrum": spectrum.SpectrumCleaner}
