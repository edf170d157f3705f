use serde_json::json;

use super::Rig;
use crate::support::*;

#[tokio::test]
async fn a_conversation_that_nears_the_window_goes_on_from_notes() -> TestResult {
    let (rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    model.says("It is teal.");
    rig.turn("What colour is the logo?").await?;
    model.answers(Reply { input_tokens: Some(170_000), ..Reply::call("bash", json!({ "command": "echo $((6*7))" })) });
    model.says("NOTES").says("It is 42.").says("Bye.");
    assert_eq!(rig.turn("Now work out the answer").await?, "It is 42.");
    rig.turn("Bye").await?;

    let (summarising, after) = (model.request(2).await?, model.request(3).await?);
    assert!(summarising.tools.is_empty() && summarising.last().contains("What colour is the logo?"));
    let [notes] = &after.told[..] else { panic!("{:?}", after.told) };
    assert!(notes.contains("NOTES") && notes.contains("42\n") && notes.ends_with("Now work out the answer"), "{notes}");
    assert_eq!(model.request(4).await?.told, [notes, "Bye"]);
    assert_eq!(rig.settled().await?.messages[1].text, "It is teal.");
    rig.finish(model).await
}

#[tokio::test]
async fn a_conversation_that_overflows_is_summarised_from_as_much_as_fits() -> TestResult {
    const OVERFLOW: &str = "This model's maximum context length is 8192 tokens";
    let (rig, model) = Rig::start(Wire::Compatible, &[]).await?;
    model.fails(400, OVERFLOW);
    assert!(rig.failed_turn(&"long ".repeat(8000)).await?.contains("--context-window"));
    model.fails(400, OVERFLOW).fails(400, OVERFLOW).says("NOTES").says("Short it is.");
    assert_eq!(rig.turn("Keep it short").await?, "Short it is.");

    let (first, second) = (model.request(2).await?, model.request(3).await?);
    assert!(second.last().len() < first.last().len() * 6 / 10 && second.last().contains("Keep it short"));
    assert!(model.request(4).await?.last().ends_with("NOTES\n\n# The person's last message\n\nKeep it short"));
    rig.finish(model).await
}

#[tokio::test]
async fn a_session_outlives_a_change_of_prompt_that_voids_its_signatures() -> TestResult {
    let (rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    model.says("One.").calls("bash", json!({ "command": "true" })).says("Two.");
    rig.turn("Count").await?;
    rig.mira.push_files(&rig.project, &[("AGENTS.md", "Count in words.")]).await?;

    assert_eq!(rig.turn("Go on").await?, "Two.");
    assert!(matches!(&model.take_refusals()[..], [only] if only.contains("bound to a different conversation")));
    rig.finish(model).await
}
