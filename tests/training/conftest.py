import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from sesgo import benchmarks


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a small, untrained XLM-R."""
    folder = tmp_path_factory.mktemp("encoder")
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    tokenizer.train_from_iterator(
        [example.text.lower() for example in benchmarks.load("written", folder, "dev")],
        trainers.UnigramTrainer(
            vocab_size=1500, special_tokens=special, unk_token="<unk>", show_progress=False
        ),
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    config = transformers.XLMRobertaConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=514,
    )
    torch.manual_seed(0)
    transformers.XLMRobertaModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_recipe(tiny_encoder):
    """A recipe that needs no outside data."""
    path = tiny_encoder / "tiny.toml"
    path.write_text(f"""
        description = "A test."
        text.lowercase = true
        augment = [{{ kind = "noise", share = 0.2 }}]
        encoder = {{ name = '{tiny_encoder}', dropout = 0.1 }}
        heads = {{ sexist = {{}}, category.sum_of = "type", type.targets = "hard" }}
        schedule = {{ epochs = 2, learning_rate = 3e-3, max_tokens = 32 }}
        data.written.limit = 200
        tuning.data.written = {{ split = "dev", limit = 200 }}
    """)
    return str(path)
