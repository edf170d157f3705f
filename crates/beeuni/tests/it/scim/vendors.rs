//! The forms of request that Okta's and Entra's manuals show, in the order in which they come.

use beeuni_api::users::SignIn;

use super::*;

const ENTERPRISE: &str = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User";

#[tokio::test]
async fn okta_creates_updates_deactivates_and_reactivates_a_person() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let okta = Directory::of(&mira, mira.account_id).await?;
    assert_eq!(okta.ids("/Users?startIndex=1&count=2").await?, [mira.user_id.as_str()]);
    let none = okta.get("/Users?filter=userName%20eq%20%22Ines%40acme.example%22&startIndex=1&count=100").await?;
    assert_eq!([&none["totalResults"], &none["startIndex"], &none["Resources"]], [&json!(0), &json!(1), &json!([])]);

    let ines = json!({
        "schemas": [USER],
        "userName": "Ines@acme.example",
        "name": { "givenName": "Inês", "familyName": "Costa" },
        "emails": [{ "primary": true, "value": "Ines@acme.example", "type": "work" }],
        "displayName": "Inês Costa",
        "locale": "pt-PT",
        "externalId": "00uAcme42",
        "groups": [],
        "password": PASSWORD,
        "active": true,
    });
    let id = okta.create("/Users", ines.clone()).await?;
    assert_eq!(okta.expect(409, "POST", "/Users", ines.clone()).await?["scimType"], "uniqueness");
    assert_eq!(okta.find("/Users", r#"userName eq "ines@ACME.example""#).await?, [&*id]);
    assert_eq!(addresses(&mira).await?, ["ines@acme.example", "mira@example.com"]);

    let path = format!("/Users/{id}");
    let mut read = okta.get(&path).await?;
    for name in ["userName", "name", "emails", "displayName", "locale", "externalId", "active"] {
        assert_eq!(read[name], ines[name]);
    }
    okta.patch(200, &path, json!([{ "op": "replace", "value": { "password": PASSWORD } }])).await?;
    let sign_in = SignIn { email: "ines@acme.example".parse()?, password: PASSWORD.into() };
    assert_eq!((read.get("password"), status(server.anonymous().call(sign_in).await)), (None, 401));

    read["name"]["middleName"] = "Maria".into();
    assert_eq!(okta.expect(200, "PUT", &path, read.clone()).await?["name"], read["name"]);
    assert_eq!(okta.set_active(200, &id, false).await?["active"], false);
    assert_eq!(addresses(&mira).await?, ["mira@example.com"]);
    assert_eq!(okta.find("/Users", r#"userName eq "Ines@acme.example""#).await?, [&*id]);
    // An integration made with Okta's wizard does all by PUT.
    for (active, people) in [(true, 2), (false, 1)] {
        read["active"] = active.into();
        assert_eq!(okta.expect(200, "PUT", &path, read.clone()).await?["active"], active);
        assert_eq!(addresses(&mira).await?.len(), people);
    }
    read["active"].take();
    assert_eq!(okta.expect(200, "PUT", &path, read).await?["active"], false, "silence must not reactivate");
    server.finish().await
}

#[tokio::test]
async fn okta_pushes_a_group() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let okta = Directory::of(&mira, mira.account_id).await?;
    let (ana, ben) = (&*okta.add_user("ana@acme.example").await?, &*okta.add_user("ben@acme.example").await?);
    let member = |id: &str| json!({ "value": id, "display": "someone@acme.example" });
    let id = okta.add_group("Design", &[]).await?;
    let path = format!("/Groups/{id}");
    let twin = okta.expect(409, "POST", "/Groups", json!({ "schemas": [GROUP], "displayName": "design" })).await?;
    assert_eq!(twin["scimType"], "uniqueness");

    okta.patch(204, &path, json!([{ "op": "replace", "value": { "id": id, "displayName": "Brand" } }])).await?;
    assert_eq!(okta.find("/Groups", r#"displayName eq "Brand""#).await?, [&*id]);
    okta.patch(204, &path, json!([{ "op": "add", "path": "members", "value": [member(ana)] }])).await?;
    let swap = json!([
        { "op": "remove", "path": format!("members[value eq \"{ana}\"]") },
        { "op": "add", "path": "members", "value": [member(ben)] },
    ]);
    for _ in 0..2 {
        okta.patch(204, &path, swap.clone()).await?;
        assert_eq!(okta.members(&id).await?, [ben]);
    }
    okta.patch(204, &path, json!([{ "op": "replace", "path": "members", "value": [member(ana), member(ben)] }]))
        .await?;
    assert_eq!(okta.members(&id).await?, [ana, ben]);
    let whole = json!({ "schemas": [GROUP], "displayName": "Brand", "members": [member(ana)] });
    assert_eq!(texts(&okta.expect(200, "PUT", &path, whole).await?["members"], "display"), ["ana@acme.example"]);

    okta.expect(204, "DELETE", &path, Value::Null).await?;
    assert!(okta.ids("/Groups?startIndex=1&count=100").await?.is_empty());
    server.finish().await
}

#[tokio::test]
async fn entra_keeps_a_person_in_step_with_and_without_its_compliance_flag() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let entra = Directory::of(&mira, mira.account_id).await?;
    assert!(entra.find("/Users", r#"userName eq "3f1c9a52-7d0e-4b6a-9c11-0b5e2d8a7f40""#).await?.is_empty());
    let tomas = json!({
        "schemas": [USER, ENTERPRISE],
        "externalId": "tomas",
        "userName": "T_Berg_0042",
        "active": true,
        "emails": [{ "primary": true, "type": "work", "value": "tomas@acme.example" }],
        "meta": { "resourceType": "User" },
        "name": { "formatted": "Tomas Berg", "familyName": "Berg", "givenName": "Tomas" },
        "roles": [],
        "addresses": null,
    });
    let id = entra.create("/Users", tomas).await?;
    let path = format!("/Users/{id}");
    for filter in [r#"emails[type eq "work"].value eq "tomas@acme.example""#, r#"externalId eq "tomas""#] {
        assert_eq!(entra.find("/Users", filter).await?, [&*id]);
    }

    let older_forms = json!([
        { "op": "Replace", "path": "emails[type eq \"work\"].value", "value": "t.lind@acme.example" },
        { "op": "Replace", "path": "name.familyName", "value": "Lind" },
        { "op": "Replace", "path": "userName", "value": "lind@acme.onmicrosoft.example" },
        { "op": "Add", "path": "nickName", "value": "Tom" },
        { "op": "Add", "path": "phoneNumbers[type eq \"mobile\"].value", "value": "0701234567" },
        { "op": "Replace", "path": "addresses[type eq \"work\"].Formatted", "value": "Floor 3" },
        { "op": "Add", "path": "roles[primary eq \"True\"].value", "value": "Admin" },
        { "op": "Replace", "path": format!("{ENTERPRISE}:employeeNumber"), "value": "7" },
        { "op": "Add", "path": format!("{ENTERPRISE}:manager"), "value": mira.user_id },
        { "op": "Add", "path": "urn:ietf:params:scim:schemas:extension:Acme:2.0:User:shoeSize", "value": "44" },
    ]);
    entra.patch(200, &path, older_forms).await?;
    let newer_form =
        json!({ "displayName": "Tom Lind", "name.givenName": "Tom", format!("{ENTERPRISE}:department"): "Sales" });
    let changed = entra
        .patch(200, &format!("{path}?aadOptscim062020"), json!([{ "op": "replace", "value": newer_form }]))
        .await?;
    let expected = json!({
        "schemas": [USER, ENTERPRISE],
        "id": id,
        "meta": changed["meta"],
        "externalId": "tomas",
        "userName": "lind@acme.onmicrosoft.example",
        "active": true,
        "emails": [{ "primary": true, "type": "work", "value": "t.lind@acme.example" }],
        "name": { "formatted": "Tomas Berg", "familyName": "Lind", "givenName": "Tom" },
        "displayName": "Tom Lind",
        "nickName": "Tom",
        "phoneNumbers": [{ "type": "mobile", "value": "0701234567" }],
        "addresses": [{ "type": "work", "formatted": "Floor 3" }],
        "roles": [{ "primary": true, "value": "Admin" }],
        ENTERPRISE: { "employeeNumber": "7", "department": "Sales", "manager": { "value": mira.user_id } },
    });
    assert_eq!(entra.get(&path).await?, expected);
    assert_eq!(addresses(&mira).await?, ["mira@example.com", "t.lind@acme.example"]);
    assert_eq!(entra.find("/Users", &format!("id eq \"{id}\" and manager eq \"{}\"", mira.user_id)).await?, [&*id]);

    for (value, people) in [(json!("False"), 1), (json!("True"), 2), (json!(false), 1), (json!(true), 2)] {
        entra.patch(200, &path, json!([{ "op": "Replace", "path": "active", "value": value }])).await?;
        assert_eq!(addresses(&mira).await?.len(), people);
    }
    entra.expect(204, "DELETE", &path, Value::Null).await?;
    entra.expect(404, "GET", &path, Value::Null).await?;
    assert_eq!(addresses(&mira).await?, ["mira@example.com"]);
    assert_eq!(entra.add_user("t.lind@acme.example").await?, id);
    server.finish().await
}

#[tokio::test]
async fn entra_keeps_a_group_in_step() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let entra = Directory::of(&mira, mira.account_id).await?;
    let (ana, ben) = (&*entra.add_user("ana@acme.example").await?, &*entra.add_user("ben@acme.example").await?);
    let schemas = [GROUP, "http://schemas.microsoft.com/2006/11/ResourceManagement/ADSCIM/2.0/Group"];
    let sales = json!({ "schemas": schemas, "externalId": "9B-1", "displayName": "Sales", "meta": { "resourceType": "Group" } });
    let id = entra.create("/Groups", sales).await?;
    let path = format!("/Groups/{id}");
    let change =
        |verb: &str, user: &str| json!({ "op": verb, "path": "members", "value": [{ "$ref": null, "value": user }] });

    entra.patch(204, &path, json!([{ "op": "Replace", "path": "displayName", "value": "Sales, EMEA" }])).await?;
    entra.patch(204, &path, json!([change("Add", ana), change("Add", ben)])).await?;
    entra.patch(204, &path, json!([change("Remove", ana)])).await?;
    assert_eq!(entra.members(&id).await?, [ben]);

    let found = entra.get("/Groups?excludedAttributes=members&filter=displayName+eq+%22Sales%2C+EMEA%22").await?;
    let group = entra.get(&format!("{path}?excludedAttributes=members")).await?;
    assert_eq!((&found["Resources"][0], &group["externalId"], group.get("members")), (&group, &json!("9B-1"), None));
    for (user, count) in [(ana, 0), (ben, 1)] {
        for test in [format!("members eq \"{user}\""), format!("members[value eq \"{user}\"]")] {
            assert_eq!(entra.find("/Groups", &format!("id eq \"{id}\" and {test}")).await?.len(), count);
        }
    }
    server.finish().await
}
