package com.shop;

import driver.Stage;
import okhttp3.ResponseBody;
import retrofit2.Call;
import retrofit2.Callback;
import retrofit2.Response;
import retrofit2.Retrofit;
import retrofit2.http.GET;

/** More calls than the dispatcher runs at once. Retrofit itself reads each body, and the upstream stops halfway. */
public final class Stalled {
  interface Api {
    @GET("/?hold=body") Call<ResponseBody> stock();
  }

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Api api = new Retrofit.Builder().baseUrl(stage.url("")).build().create(Api.class);
    for (int i = 0; i < 20; i++) {
      api.stock().enqueue(new Callback<ResponseBody>() {
        @Override
        public void onResponse(Call<ResponseBody> call, Response<ResponseBody> response) {}

        @Override
        public void onFailure(Call<ResponseBody> call, Throwable failure) {}
      });
    }
    stage.checkpoint();
    System.exit(0);
  }
}
