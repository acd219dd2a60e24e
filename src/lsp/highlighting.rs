//! Colours as the protocol's semantic tokens.

use lsp_types::{SemanticToken, SemanticTokenType, SemanticTokensLegend};

use super::positions;
use crate::editor::{Colour, Kind};
use crate::term::Span;

const TYPES: [SemanticTokenType; 11] = [
    SemanticTokenType::COMMENT,
    SemanticTokenType::STRING,
    SemanticTokenType::NUMBER,
    SemanticTokenType::KEYWORD,
    SemanticTokenType::FUNCTION,
    SemanticTokenType::PROPERTY,
    SemanticTokenType::VARIABLE,
    SemanticTokenType::CLASS,
    SemanticTokenType::MACRO,
    SemanticTokenType::EVENT,
    SemanticTokenType::PARAMETER,
];

pub(super) fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TYPES.into(),
        token_modifiers: Vec::new(),
    }
}

fn type_of(colour: Colour) -> SemanticTokenType {
    match colour {
        Colour::Comment => SemanticTokenType::COMMENT,
        Colour::String => SemanticTokenType::STRING,
        Colour::Number => SemanticTokenType::NUMBER,
        Colour::Keyword | Colour::Name(Kind::Command | Kind::Performative) => {
            SemanticTokenType::KEYWORD
        }
        Colour::Name(Kind::Goal) => SemanticTokenType::FUNCTION,
        Colour::Name(Kind::Variable) => SemanticTokenType::VARIABLE,
        Colour::Name(Kind::Agent | Kind::Role | Kind::Protocol | Kind::Commitment) => {
            SemanticTokenType::CLASS
        }
        Colour::Name(Kind::Internal | Kind::Action) => SemanticTokenType::MACRO,
        Colour::Name(Kind::Message) => SemanticTokenType::EVENT,
        Colour::Name(Kind::Parameter) => SemanticTokenType::PARAMETER,
        Colour::Name(Kind::Belief | Kind::Data | Kind::File) => SemanticTokenType::PROPERTY,
    }
}

/// Each token's place is given from that of the one before.
pub(super) fn encode(colours: &[(Span, Colour)]) -> Vec<SemanticToken> {
    let mut offset = 0;
    let token = |(span, colour): &(Span, Colour)| {
        let since = &span.source.text
            [std::mem::replace(&mut offset, span.range().start)..span.range().start];
        let step = positions::end_of(since);
        SemanticToken {
            delta_line: step.line,
            delta_start: step.character,
            length: positions::end_of(span.text()).character,
            token_type: TYPES
                .iter()
                .position(|it| *it == type_of(*colour))
                .unwrap_or(0) as u32,
            token_modifiers_bitset: 0,
        }
    };
    colours.iter().map(token).collect()
}
