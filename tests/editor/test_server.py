import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from conftest import ROOT, offset, position
from lsprotocol import types
from pygls.exceptions import JsonRpcException

pytestmark = pytest.mark.asyncio

SHOP = {
    "shop.mas2j": 'MAS shop { agents: customer [goals="start"];\n shop; }',
    "customer.asl": """+!start <- .print("😀 é"); .send(shop, achieve, order(tea, 2)).
+bill(Item, Total) <- .print(Item, Total).
""",
    "shop.asl": """{ include("inc/prices.asl") }
!start.
+!start.
// Sells, if it can.
+!order(Item, N)[source(C)] : price(Item, P)
   <- .send(C, tell, bill(Item, P * N)).
+!order(Item, _) <- .print(Item).
""",
    "inc/prices.asl": "price(tea, 3).\n",
    "shop.scenario": ":load shop.mas2j\n:test it sells\nshop: !order(tea, 1)\n:expect customer: bill(tea, _)\n",
}

SALE = {
    "mas.toml": """protocols = ["sale.bspl"]
commitments = ["sale.cupid"]
agents.seller.roles = ["Seller"]
agents.buyer.roles = ["Sale.Buyer"]
""",
    "sale.bspl": """Sale { roles Buyer, Seller
  parameters out ID key, out unitPrice, out paid
  Seller -> Buyer: Offer[out ID key, out unitPrice]
  Buyer -> Seller: Pay[in ID key, in unitPrice, out paid] }
""",
    "sale.cupid": "commitment Paying Buyer to Seller\n create Offer\n discharge Pay[, Offer + 5s] where paid >= unitPrice\n",
    "seller.asl": """!go.
+!go <- !attempt(offer(_, 3)).
+completed(sale(_, _, Paid)) <- .print(Paid).
+violated(paying(_, _, Id)) <- .print(Id).
""",
    "buyer.asl": "+enabled(pay[id(I), unit_price(P)]) <- !attempt(pay[id(I), paid(P)]).\n",
    "sale.scenario": ":hold offer\n:run\n:release offer\n:run\n:expect seller: pay(_, 3, 3)\n",
}


@pytest.fixture
def shop(editor):
    editor.save(SHOP)
    editor.open(*SHOP)
    return editor


@pytest.fixture
def sale(editor):
    editor.save(SALE)
    editor.open(*SALE)
    return editor


async def test_unsaved_text_is_checked_with_files_that_are_not_open(editor):
    editor.save(SHOP)
    editor.open("shop.asl")
    assert await editor.findings() == []
    editor.splice("shop.asl", SHOP["shop.asl"].index("// Sells"), len(SHOP["shop.asl"]), "")
    assert await editor.findings() == [
        "customer.asl no-plan .send(shop, achieve, order(tea, 2))",
        "customer.asl unknown-belief bill(Item, Total)",
    ]
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document("shop.asl")))
    assert await editor.findings() == []


async def test_a_change_on_the_disk_is_noticed(editor):
    editor.save(SHOP)
    editor.open("shop.asl")
    assert await editor.findings() == []
    editor.save({"inc/prices.asl": ""})
    change = types.FileEvent(editor.uri("inc/prices.asl"), types.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))
    assert (await editor.findings())[-1] == "shop.asl unknown-belief price(Item, P)"


async def test_each_language_gets_its_errors(sale):
    assert await sale.findings() == []
    for name, old, new, found in [
        ("sale.bspl", "out paid]", "out paid", "sale.bspl error }"),
        ("sale.bspl", "Sale {", "Deal {", "mas.toml error Sale.Buyer"),
        ("sale.cupid", "create Offer", "create Ofer", "sale.cupid error Ofer"),
        ("sale.scenario", ":expect", ":expcet", "sale.scenario error :expcet"),
        ("buyer.asl", "paid(P)", "payd(P)", "buyer.asl error pay[id(I), payd(P)]"),
    ]:
        sale.replace(name, old, new)
        assert found in await sale.findings()
        sale.splice(name, 0, len(sale.texts[name]), SALE[name])
        assert await sale.findings() == []


async def test_a_file_with_windows_line_ends_and_one_never_saved(editor):
    editor.save({"a.asl": '!go.\r\n+!go <- .print("😀");\r\n  .print("😀"); !stpo.\r\n+!stop.\r\n'})
    editor.texts["new.asl"] = "+!a <- X is 1."
    editor.open("a.asl", "new.asl")
    assert await editor.findings() == ["a.asl no-plan !stpo", "new.asl error is"]


async def test_definitions_lead_across_agents(shop):
    assert await shop.definition("customer.asl", "or|der(tea") == ["shop.asl:5", "shop.asl:7"]
    assert await shop.definition("shop.asl", "!|start.") == ["shop.asl:3"]
    assert await shop.definition("shop.asl", "|bill") == ["customer.asl:2"]
    assert await shop.definition("customer.asl", "|bill") == ["shop.asl:6"]
    assert await shop.definition("shop.asl", "|price(") == ["inc/prices.asl:1"]
    assert await shop.definition("shop.asl", "inc/|prices") == ["inc/prices.asl:1"]
    assert await shop.definition("shop.asl", "send(|C") == ["shop.asl:5"]
    assert await shop.definition("customer.asl", "(|shop") == ["shop.mas2j:2"]
    assert await shop.definition("shop.scenario", "|order") == ["shop.asl:5", "shop.asl:7"]


async def test_references_keep_the_names_of_different_agents_apart(shop):
    assert await shop.references("customer.asl", "|start") == ["customer.asl:1", "shop.mas2j:1"]
    assert await shop.references("shop.asl", "+!|order") == [
        "customer.asl:1",
        "shop.asl:5",
        "shop.asl:7",
        "shop.scenario:3",
    ]
    assert await shop.references("shop.asl", "print(|Item") == ["shop.asl:7", "shop.asl:7"]


async def test_a_message_leads_to_its_protocol_and_back(sale):
    assert await sale.definition("seller.asl", "|offer") == ["sale.bspl:3"]
    assert await sale.definition("buyer.asl", "|unit_price") == ["sale.bspl:2"]
    assert await sale.definition("seller.asl", "|sale(") == ["sale.bspl:1"]
    assert await sale.definition("seller.asl", "|paying") == ["sale.cupid:1"]
    assert await sale.definition("sale.cupid", "|Pay[") == ["sale.bspl:4"]
    assert set(await sale.references("sale.bspl", "|Pay[")) == {
        "buyer.asl:1",
        "sale.bspl:4",
        "sale.cupid:3",
        "sale.scenario:5",
    }


async def test_a_built_in_file_can_be_opened(editor):
    editor.save({"a.asl": '{ include("std/deadlines.asl") }\n+!go <- !lift_deadline(x).'})
    editor.open("a.asl")
    [place] = await editor.client.text_document_definition_async(types.DefinitionParams(**editor.at("a.asl", "|lift")))
    text = Path(unquote(urlparse(place.uri).path)).read_text()
    assert text[offset(text, place.range.start) - 2 :].startswith("+!lift_deadline(Name)")
    with pytest.raises(JsonRpcException, match="std/deadlines.asl, which is built in"):
        await editor.rename("a.asl", "|lift", "drop")


async def test_hover(shop):
    assert ".send(Receivers, Performative, Content" in await shop.hover("customer.asl", ".se|nd")
    assert "// Sells, if it can.\n+!order(Item, N)[source(C)] : price(Item, P)\n+!order(Item, _)\n" in await shop.hover(
        "customer.asl", "|order"
    )
    assert ":expect [agent:] FORMULA" in await shop.hover("shop.scenario", ":exp|ect")


async def test_hover_on_a_message_shows_its_parameters(sale):
    text = await sale.hover("buyer.asl", "(|pay[")
    assert "pay(Id, UnitPrice, Paid)" in text and "`unit_price` (in)" in text and "Buyer sends it to Seller" in text
    assert "bound by `offer`" in await sale.hover("sale.bspl", "out |unitPrice")


async def test_completion_in_agents(shop):
    assert {".print", ".send"} <= set(await shop.choices("customer.asl", "+!b <- .pr"))
    assert await shop.choices("customer.asl", "+!b <- .send(") == ["customer", "shop"]
    assert "achieve" in await shop.choices("customer.asl", "+!b <- .send(shop, ")
    assert await shop.choices("customer.asl", "+!b <- .send(shop, achieve, ") == ["order", "start"]
    assert await shop.choices("customer.asl", "+!b <- !") == ["b", "start"]
    assert "price" in await shop.choices("shop.asl", "+!b : pr")
    assert await shop.choices("shop.asl", "+!b(Total) <- .print(T") == ["Total"]
    assert await shop.choices("shop.asl", "// .pr") == []
    assert ":expect" in await shop.choices("shop.scenario", ":ex")
    assert await shop.choices("shop.scenario", "shop: !") == ["order", "start"]


async def test_completion_of_messages_and_named_parameters(sale):
    assert await sale.choices("buyer.asl", "+!b <- !attempt(") == ["offer", "pay"]
    assert await sale.choices("buyer.asl", "+!b <- !attempt(pay[id(I), ") == [
        "paid",
        "receiver",
        "source",
        "unit_price",
    ]
    assert {"enabled", "offer"} <= set(await sale.choices("buyer.asl", "+"))
    assert {"Buyer", "unitPrice", "out"} <= set(await sale.choices("sale.bspl", "B"))
    assert {"Offer", "discharge"} <= set(await sale.choices("sale.cupid", "commitment C Buyer to Seller create "))


async def test_symbols(sale):
    async def titles(name):
        found = await sale.client.text_document_document_symbol_async(types.DocumentSymbolParams(sale.document(name)))
        return [it.name for top in found for it in [top, *top.children]]

    assert (await titles("seller.asl"))[:3] == ["!go", "+!go", "+completed(sale(_, _, Paid))"]
    assert await titles("sale.bspl") == ["Sale", "Buyer", "Seller", "ID", "unitPrice", "paid", "Offer", "Pay"]
    assert await titles("sale.cupid") == ["Paying"]
    found = await sale.client.workspace_symbol_async(types.WorkspaceSymbolParams("PAY"))
    assert sorted(it.name for it in found) == ["Pay", "Paying"]


async def test_renaming_in_agents(shop):
    await shop.rename("shop.asl", "+!|order", "sell")
    await shop.rename("customer.asl", "|start", "begin")
    await shop.rename("shop.asl", "price(Item, |P", "Price")
    assert shop.texts["customer.asl"].startswith('+!begin <- .print("😀 é"); .send(shop, achieve, sell(tea, 2)).')
    assert shop.texts["shop.asl"] == SHOP["shop.asl"].replace("order", "sell").replace(", P", ", Price")
    assert '"begin"' in shop.texts["shop.mas2j"] and "!sell(" in shop.texts["shop.scenario"]
    assert await shop.findings() == []


async def test_renaming_the_parts_of_a_protocol_keeps_each_spelling(sale):
    for marked, new in [("|Offer", "MakeOffer"), ("|unitPrice", "netCost"), ("|Buyer", "Client"), ("|Sale", "Deal")]:
        await sale.rename("sale.bspl", marked, new)
    await sale.rename("seller.asl", "|paying", "Settling")
    assert "make_offer(_, 3)" in sale.texts["seller.asl"] and "net_cost(P)" in sale.texts["buyer.asl"]
    assert sale.texts["sale.cupid"].startswith("commitment Settling Client to Seller\n create MakeOffer")
    assert '"Deal.Client"' in sale.texts["mas.toml"] and ":hold make_offer" in sale.texts["sale.scenario"]
    assert await sale.findings() == []


async def test_a_rename_that_would_change_the_meaning_is_refused(shop):
    shop.save({"host.py": "import ragent\nprint('price')"})
    shop.replace("shop.asl", "!start.\n", "!start.\n+!stop.\n")
    for marked, new, why in [
        ("+!|start", "stop", "already a goal `stop`"),
        ("+!|start", "Stop", "lower-case"),
        ("+!|start", "a b", "lower-case"),
        ("+!|start", "attempt", "meaning of its own"),
        ("(Item, |N)", "P", "already a variable"),
        (".|send", "post", "can be renamed"),
        ("|price(", "cost", "the environment or the host"),
    ]:
        with pytest.raises(JsonRpcException, match=why):
            await shop.rename("shop.asl", marked, new)


@pytest.mark.parametrize("choice", [0, 1])
async def test_a_quick_fix_mends_or_allows(shop, choice):
    shop.replace("shop.asl", "price(Item", "prcie(Item")
    assert await shop.findings() == ["shop.asl unknown-belief prcie(Item, P)"]
    place = shop.at("shop.asl", "|prcie")["position"]
    asked = types.CodeActionParams(shop.document("shop.asl"), types.Range(place, place), types.CodeActionContext([]))
    actions = await shop.client.text_document_code_action_async(asked)
    assert [it.title for it in actions] == ["Replace `prcie` with `price`", "Allow `unknown-belief` here"]
    shop.apply(actions[choice].edit)
    assert await shop.findings() == []


EXAMPLES = sorted(
    str(path.relative_to(ROOT))
    for folder in ["agents", "protocols"]
    for path in (ROOT / folder).rglob("*")
    if path.suffix in [".asl", ".bspl", ".cupid", ".scenario"]
)


async def test_every_prefix_of_every_example_gets_answers(editor):
    """PREFIX_STRIDE=1 is the long form. Otherwise each file is typed in pieces, of a length that shifts."""
    stride, client = int(os.environ.get("PREFIX_STRIDE", "211")), editor.client
    for folder in ["agents", "protocols"]:
        shutil.copytree(ROOT / folder, editor.folder / folder)
    for number, name in enumerate(EXAMPLES):
        whole, document = (ROOT / name).read_text(), editor.document(name)
        editor.texts[name] = ""
        editor.open(name)
        for length in range(number % stride, len(whole) + 1, stride):
            typed = len(editor.texts[name])
            editor.splice(name, typed, typed, whole[typed:length])
            client.diagnostics.pop(editor.uri(name), None)
            end = position(whole, length)
            assert await client.text_document_completion_async(types.CompletionParams(document, end)) is not None, name
            assert editor.uri(name) in client.diagnostics, (name, length)
            await client.text_document_hover_async(types.HoverParams(document, end))
            await client.text_document_definition_async(types.DefinitionParams(document, end))
            await client.text_document_references_async(
                types.ReferenceParams(types.ReferenceContext(True), document, end)
            )
            await client.text_document_document_symbol_async(types.DocumentSymbolParams(document))
            await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(document))
            everywhere = types.Range(types.Position(0, 0), end)
            await client.text_document_code_action_async(
                types.CodeActionParams(document, everywhere, types.CodeActionContext([]))
            )
        client.text_document_did_close(types.DidCloseTextDocumentParams(document))
